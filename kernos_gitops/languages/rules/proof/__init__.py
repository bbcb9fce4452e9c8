"""This package proves things about rule policies over all cases; see docs/proofs.md. It loads z3."""

from kernos_gitops.languages.rules.proof.by_edit import prove_edits
from kernos_gitops.languages.rules.proof.causes import prove
from kernos_gitops.languages.rules.proof.reach import reachability

__all__ = ["prove", "prove_edits", "reachability"]
