"""Rule policies: the language of the Kernos kernel."""
