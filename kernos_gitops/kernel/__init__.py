"""The protocol of the Kernos kernel: as its client, and as a read-only stand-in for it."""
