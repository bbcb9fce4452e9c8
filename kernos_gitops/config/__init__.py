"""This package reads what a repository declares: its settings, its directory, and its sets of policies."""
