"""This module lets `python -m kernos_gitops` run the command line."""

from kernos_gitops.cli.main import main

main()
