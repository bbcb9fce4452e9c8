"""Git objects and files, read as data."""
