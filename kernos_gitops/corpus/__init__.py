"""This package reads recorded cases, for every command."""
