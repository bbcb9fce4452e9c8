"""This package is the command line. Each command is a thin module of its own name."""
