"""From the two sides of a change to the items that need review."""
