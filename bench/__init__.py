"""This package measures the product side by side with a yardstick, in one run. `make bench` runs it."""
