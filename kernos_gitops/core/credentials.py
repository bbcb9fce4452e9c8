"""This module encodes a forge's token as git and Git LFS send it."""

import base64


def basic_secret(token: str) -> str:
    """Returns what follows ``Basic`` in the header. It must be kept out of messages, as the token is."""
    return base64.b64encode(f"x-access-token:{token}".encode()).decode()
