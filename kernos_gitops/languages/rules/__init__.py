"""This package holds rule policies, the language of the Kernos kernel."""
