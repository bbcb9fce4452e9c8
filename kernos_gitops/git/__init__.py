"""This package reads and writes git: snapshots, merges, tags and fetching. It analyses no policy."""
