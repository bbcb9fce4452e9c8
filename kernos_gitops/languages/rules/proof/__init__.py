"""Proofs about rule policies, over all cases. See docs/proofs.md. Importing this loads z3."""

from kernos_gitops.languages.rules.proof.causes import prove
from kernos_gitops.languages.rules.proof.reach import Unreachable, reachability

__all__ = ["Unreachable", "prove", "reachability"]
