from contextlib import ExitStack

import pytest

from tests.support.fake_github import FakeGitHub
from tests.support.gate import RAISE, Gate
from tests.support.repos import FINANCE, Repo


@pytest.fixture
def start(tmp_path):
    """Gives the gate and the fake of a repository that holds these files."""
    with ExitStack() as stack:

        def start(files, **options):
            hub = stack.enter_context(FakeGitHub(tmp_path / "hub", files, **options))
            return Gate(hub, tmp_path), hub

        yield start


@pytest.fixture
def gate(start):
    return start(FINANCE)[0]


@pytest.fixture
def hub(gate):
    return gate.hub


@pytest.fixture
def pull(hub):
    return hub.open_pull(RAISE)


@pytest.fixture(scope="session")
def local_report(tmp_path_factory):
    """Gives what a local ``diff`` says of ``RAISE``. Each use of its ids shows that the Action's agree."""
    repo = Repo(tmp_path_factory.mktemp("laptop"))
    repo.commit(FINANCE)
    repo.write(RAISE)
    return repo.report()


@pytest.fixture(scope="session")
def ids(local_report):
    """Gives the set's id, which stands for both items: four flips, and a cause that only the prover finds."""
    return local_report["sets"][0]["id"]


@pytest.fixture(scope="session")
def piecemeal(local_report):
    """Gives the id of the prover's item, then those of the four flips."""
    flips, unseen = local_report["items"]
    return [unseen["id"], *(flip["id"] for flip in flips["flips"])]


@pytest.fixture(scope="session")
def approval(ids):
    return f"/kernos approve {ids} agreed with treasury"


@pytest.fixture
def approved(gate, pull, approval):
    """Gives a green pull request, whose first comment is the approval."""
    assert gate.say(pull, approval) == "success"
    return pull
