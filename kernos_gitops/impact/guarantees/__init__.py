"""This package holds a change to its guarantees: it proves them, and asks for a review where they weaken."""
