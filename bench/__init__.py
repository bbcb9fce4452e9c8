"""Whole processes, measured side by side in one run. `make bench` runs it."""
