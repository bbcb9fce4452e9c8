"""Constraint policies: fail-closed authority for one action."""
