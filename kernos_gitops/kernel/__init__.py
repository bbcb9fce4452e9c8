"""This package speaks the Kernos kernel's protocol: as its client, and as a read-only stand-in for it."""
