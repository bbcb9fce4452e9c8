"""Tools for the people who write policies: ``init``, ``check``, ``explain`` and ``coverage``."""
