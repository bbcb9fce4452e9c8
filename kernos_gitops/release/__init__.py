"""Versions: what may be tagged, and the evidence that says why. Git and the forge are handed in."""
