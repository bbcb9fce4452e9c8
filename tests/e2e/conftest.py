import pytest

from tests.support.act import Act
from tests.support.gitea import Project, running_gitea


@pytest.fixture(scope="session")
def gitea():
    with running_gitea() as server:
        yield server


@pytest.fixture(scope="session")
def act(tmp_path_factory):
    return Act(tmp_path_factory.mktemp("act"))


@pytest.fixture
def new_project(gitea, tmp_path_factory):
    return lambda files: Project(gitea, tmp_path_factory.mktemp("clone"), files)
