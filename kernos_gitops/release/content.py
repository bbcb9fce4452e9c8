"""Computes the digests by which evidence names a policy's bytes, and what it was evaluated with."""

import hashlib

from kernos_gitops.config.side import Side
from kernos_gitops.release.evidence import Content, Digest


def content_of(side: Side, name: str) -> Content:
    sets = [each for each in side.sets.values() if any(member.name == name for member in each.members)]
    policies = Digest.of(member.file for each in sets for member in each.members)
    corpora = Digest.of(file for each in sets for file in each.corpora)
    if (member := side.policies.get(name)) is None:
        return Content(None, None, None, policies, corpora)
    with member.file.open() as stream:
        sha256 = hashlib.file_digest(stream, "sha256").hexdigest()
    return Content(member.file.path, member.language.name, sha256, policies, corpora)
