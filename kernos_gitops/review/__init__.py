"""From items, comments and the time to the state of the review."""
