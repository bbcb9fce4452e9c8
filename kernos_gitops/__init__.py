"""Shows which decisions a policy change flips, and holds the merge until they are reviewed.

The stable interface is the command line, its JSON and the Action. Every module below this one is internal.
"""

__all__ = ["__version__"]
__version__ = "0.1.0"
