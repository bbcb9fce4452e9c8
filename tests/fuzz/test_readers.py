"""What fuzz/readers.py found, and that it starts from valid input."""

import pytest

from fuzz.readers import TARGETS
from kernos_gitops.core.errors import InputError


@pytest.mark.parametrize("name", TARGETS)
def test_each_seed_is_read_in_full(name, monkeypatch):
    read, seed = TARGETS[name]
    written = []
    monkeypatch.setattr("fuzz.readers._write", written.append)
    read(seed)
    assert written
    assert all(written)


@pytest.mark.parametrize(
    "users", ['{"\\ude00": {}}', '{"u": {"role": "\\ud83d"}}', '{"u": {"github": "\\ud83d"}}']
)
def test_half_a_surrogate_pair_in_the_directory_is_refused(users):
    with pytest.raises(InputError, match="surrogate"):
        TARGETS["directory"][0](f'{{"users": {users}}}')
