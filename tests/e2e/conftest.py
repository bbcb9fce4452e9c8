import pytest

from tests.support.act import Act
from tests.support.browser import chromium
from tests.support.gitea import Project, running_gitea
from tests.support.html_page import Viewer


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


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def show(browser, tmp_path):
    """Opens a report from a file. The test fails if the page logs anything or asks for anything else."""
    context = browser.new_context(offline=True, permissions=["clipboard-read", "clipboard-write"])
    viewer = Viewer(context, tmp_path)
    yield viewer
    context.close()
    assert viewer.complaints == []
