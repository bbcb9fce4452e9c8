"""This module offers constraint policies as a ``Language`` that is loaded when it is first used."""

from typing import Any

from kernos_gitops.languages.constraints.files import ConstraintFiles


class _LoadedOnDemand(ConstraintFiles):
    def __getattr__(self, name: str) -> Any:
        # Put off, because the import takes about 15 ms and most repositories have no constraint policy.
        from kernos_gitops.languages.constraints.loaded import LANGUAGE

        setattr(self, name, found := getattr(LANGUAGE, name))  # so that the next look-up does not come here
        return found


CONSTRAINTS = _LoadedOnDemand()
