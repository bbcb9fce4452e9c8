"""This package compares the two sides of a change, and makes the items that need review."""
