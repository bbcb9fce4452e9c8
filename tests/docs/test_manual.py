"""The manual's commands run, its policies parse, and its links lead somewhere."""

import re
import shlex
import shutil

import click
import pytest
import yaml

from kernos_gitops.cli.main import COMMANDS, cli
from kernos_gitops.config.directory import parse_directory
from kernos_gitops.languages.rules.parser import parse
from tests.support.manual import EXAMPLES, FENCE
from tests.support.repos import ROOT, Repo, run_cli

PAGES = [ROOT / "README.md", ROOT / "corpora/README.md", *sorted((ROOT / "docs").glob("*.md"))]
NEED_A_SERVER = ("github", "apply", "serve")
"""Their own tests run these. Here their arguments are parsed."""


def blocks(language, pages=PAGES):
    return [text for page in pages for kind, text in FENCE.findall(page.read_text()) if kind == language]


def command(name):
    return cli.get_command(click.Context(cli), name)


def examples():
    pages = [page for page in PAGES if page.name not in ("tutorial.md", "import.md")]  # These run in order.
    texts = [*blocks("sh", pages), cli.help, *(command(name).help for name in COMMANDS)]
    lines = re.findall(
        r"^\s*(?:\w+=\S+ )*kernos-gitops (.*)", "\n".join(texts).replace("\\\n", ""), re.MULTILINE
    )
    return sorted({re.split(r" [|>#] ", line)[0].strip() for line in lines})


@pytest.fixture(scope="module")
def playground(tmp_path_factory):
    """The demo's repository with its policies released, on the branch that raises the limit."""
    path = tmp_path_factory.mktemp("manual") / "repo"
    assert run_cli("demo", "--keep", path).returncode == 0
    repo = Repo(path)
    repo.git("checkout", "-q", "main")
    assert repo.cli("release", "--baseline").returncode == 0
    repo.git("checkout", "-q", "raise-limit")
    return repo


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_an_example_and_a_line_in_the_manual(name):
    assert re.search(rf"Example.*:\n(.*\n)*?.*kernos-gitops {name}\b", command(name).help)
    assert f"`{name}`" in (ROOT / "docs/commands.md").read_text()


@pytest.mark.parametrize("line", examples())
def test_an_example_runs(line, playground, tmp_path):
    name, *arguments = shlex.split(line.replace("OWNER/REPO@REF", "acme/kernos-gitops@v1"))
    if name in NEED_A_SERVER:
        command(name).make_context(name, arguments)
        return
    repo = Repo(shutil.copytree(playground.path, tmp_path / "repo"))
    if name == "import":
        shutil.copytree(EXAMPLES, repo.path, dirs_exist_ok=True)
    if name == "release":
        repo.git("checkout", "-q", "main")
    if "--baseline" in arguments:
        repo.git("tag", "-d", *repo.git("tag").split())
    done = repo.cli(name, *arguments)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("program", blocks("python"), ids=lambda text: text.splitlines()[-1][:40])
def test_a_python_example_runs(program, playground, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(playground.path, tmp_path / "repo"))
    assert "assert " in program
    exec(program, {})


def test_the_rule_policies_parse():
    assert all([parse(text, "p.policy").rules for text in blocks("policy")] or [False])


def test_the_settings_and_the_directory_work_on_the_examples(playground, tmp_path):
    repo, page = Repo(shutil.copytree(playground.path, tmp_path / "repo")), [ROOT / "docs/settings.md"]
    [settings], [directory] = blocks("yaml", page), blocks("json", page)
    repo.write({".github/kernos.yml": settings})
    assert "payments" in [each["name"] for each in repo.report()["sets"]]
    assert len(parse_directory(directory, "directory.json").users) == 2


def test_the_readme_shows_the_real_edit_and_comment(playground):
    readme = (ROOT / "README.md").read_text()
    patch, comment = playground.git("diff", "main"), playground.cli("diff", "--format", "markdown").stdout
    [picture] = re.findall(r'<img src="docs/comment.png" [^>]*alt="(.*)">', readme)
    assert [part for part in picture.split(". ") if part not in comment] == []
    assert blocks("diff", [ROOT / "README.md"])[0] in patch


def test_the_reports_page_opens_with_what_diff_prints(playground):
    assert blocks("text", [ROOT / "docs/report.md"])[0] in playground.cli("diff").stdout


def test_the_readmes_workflow_has_the_events_and_rights_of_the_shipped_one():
    [ours] = map(yaml.safe_load, blocks("yaml", [ROOT / "README.md"]))
    shipped = yaml.safe_load((ROOT / "kernos_gitops/workflows/policy-review.yml").read_text())
    job = shipped["jobs"]["review"]
    assert (ours[True], ours["permissions"]) == (shipped[True], job["permissions"])  # YAML 1.1 reads `on` so
    assert ours["jobs"]["review"]["steps"][0].items() <= job["steps"][0].items()


def test_the_architecture_names_files_that_exist():
    paths = re.findall(
        r"[`\"( ](/?[\w/-]+(?:\.py|\.toml|/))[`:) ]", (ROOT / "docs/architecture.md").read_text()
    )
    places = [
        ROOT / (path[1:] if path[0] == "/" else f"kernos_gitops/{path}")
        for path in paths
        if path != "kernos_gitops/"
    ]
    assert len(places) > 50
    assert [place for place in places if not place.exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    broken = []
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", FENCE.sub("", page.read_text())):
        target = page.parent / path if path else page
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if target.is_file() else []
        anchors = [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
        if not target.exists() or (anchor and anchor not in anchors):
            broken.append(f"{path}#{anchor}")
    assert broken == []
