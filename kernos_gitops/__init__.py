"""kernos-gitops shows which decisions a policy change flips, and holds the merge until they are reviewed.

The names in ``__all__`` are the Python interface, which docs/python.md describes. Every module is internal.
"""

import importlib
from typing import TYPE_CHECKING

__all__ = ["InputError", "LoadedPolicy", "OutsideError", "__version__", "diff", "load"]
__version__ = "0.1.0"

if TYPE_CHECKING:
    from kernos_gitops.api import LoadedPolicy, diff, load
    from kernos_gitops.core.errors import InputError, OutsideError
else:

    def __getattr__(name: str) -> object:
        """Imports an exported name on first use, so that importing the package itself costs nothing."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        module = "core.errors" if name.endswith("Error") else "api"
        return getattr(importlib.import_module(f"{__name__}.{module}"), name)

    def __dir__() -> list[str]:
        return __all__
