"""Proofs about rule policies, over all cases. See docs/proofs.md. Importing this loads z3."""

from kernos_gitops.rules.proof.causes import prove
from kernos_gitops.rules.proof.reach import Unreachable, reachability

__all__ = ["Unreachable", "prove", "reachability"]
