"""This package turns agents' logs and spreadsheets into the rows of a corpus. It starts in ``run.py``."""
