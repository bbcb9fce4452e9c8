"""This package says what the Action does on each event, against the protocol in ``forges/protocol.py``.

``events.py`` picks the work, ``verdict.py`` judges a pull request, and ``status.py`` posts the status.
"""
