"""This package holds what every other one uses: errors, limits, ids, and strict readers of text."""
