"""This package is the language of constraint policies, each of which grants one action and fails closed."""
