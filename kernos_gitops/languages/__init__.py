"""This package holds the two policy languages, and the interface through which the rest sees them."""
