"""Decides which versions may be tagged, and writes the evidence. Git and the forge are handed in."""
