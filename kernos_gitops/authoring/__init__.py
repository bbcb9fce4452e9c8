"""This package helps to write policies, with ``init``, ``check``, ``explain`` and ``coverage``."""
