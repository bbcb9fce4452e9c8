"""Reads what a program showed on a pseudo-terminal."""

from contextlib import suppress


def read_all(screen):
    shown = b""
    with open(screen, "rb", buffering=0) as file, suppress(OSError):  # which is how Linux ends a terminal
        while chunk := file.read(4096):
            shown += chunk
    return shown.decode().replace("\r\n", "\n")
