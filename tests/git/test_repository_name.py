import pygit2
import pytest

from kernos_gitops.git.repository_name import repository_name


@pytest.mark.parametrize(
    ("address", "name"),
    [
        ("https://forge.example/acme/rules.git", "acme/rules"),
        ("https://ann:secret@forge.example:8443/git/acme/rules/?token=secret#secret", "acme/rules"),
        ("ssh://git@forge.example:22/acme/rules.git", "acme/rules"),
        ("git@forge.example:acme/rules.git", "acme/rules"),
        ("https://ann:sec/ret@forge.example/rules", "folder"),
        ("https://[broken/acme/rules", "folder"),
        ("ext::ssh -i /home/ann/key forge.example", "folder"),
        ("/home/ann/rules.git", "folder"),
        ("../ann/rules", "folder"),
        ("C:/Users/ann/rules", "folder"),
        ("file://localhost/home/ann/rules", "folder"),
        (None, "folder"),
    ],
)
def test_a_name_holds_no_secret_and_no_local_path(tmp_path, address, name):
    git = pygit2.init_repository(tmp_path / "folder")
    if address:
        git.remotes.create("origin", address)
    assert repository_name(git) == name
