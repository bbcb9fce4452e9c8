"""Runs the command line from the Action's own copy. Start it with ``-I``, which keeps the workspace out."""

import sys
from pathlib import Path

# Worker processes import this file too, and must find the same package.
sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

if __name__ == "__main__":
    from kernos_gitops.cli.main import main

    main()
