"""Releases on the fake GitHub, seen from outside."""

import hashlib
import json
import re
import tempfile
from datetime import UTC, datetime
from pathlib import Path

import msgspec
import pygit2

from kernos_gitops.api import Analysis
from kernos_gitops.git.change import merged
from kernos_gitops.git.repository import Repository
from kernos_gitops.release.baseline import baseline
from kernos_gitops.release.evidence import Evidence
from kernos_gitops.release.history import GitHistory
from kernos_gitops.release.verify import mismatches
from tests.support.fake_github.history import WEB_FLOW
from tests.support.fake_github.model import ACTIONS, Pull
from tests.support.gate import Gate
from tests.support.repos import ROOT, Repo

BUNDLE = ROOT / "tests" / "release" / "released.bundle"


def booking(cap):
    constraints = [
        "{path: attributes.city, op: eq, value: Lisbon}",
        f"{{path: payment.amount, op: max, value: {cap}}}",
        "{path: payment.currency, op: eq, value: EUR}",
    ]
    text = "action: hotel.book\nconstraints:\n" + "".join(f"  - {each}\n" for each in constraints)
    return {"policies/booking.constraints.yml": text}


def stay(amount):
    payment = {"amount": amount, "currency": "EUR"}
    return {"action": "hotel.book", "attributes": {"city": "Lisbon"}, "payment": payment}


def denial(name, kind):
    return {f"policies/{name}.policy": f'deny when action.kind == "{kind}"\n'}


def clone_of(source, folder):
    """With every tag, on main."""
    clone = Repo(folder)
    clone.git(
        "fetch",
        "-q",
        "--update-head-ok",
        str(source),
        "refs/heads/main:refs/heads/main",
        "refs/tags/*:refs/tags/*",
    )
    clone.git("reset", "-q", "--hard")
    return clone


def evidence_in(message):
    return json.loads(message.strip().rpartition("\n")[2])


def decisions(evidence):
    records = (record for step in evidence["steps"] for record in step["records"])
    return [record["payload"] for record in records if record["kind"] == "approval.decided"]


def approval_in(text, reason="agreed with treasury"):
    """Every ready line of a report, with a reason."""
    return "\n\n".join(f"{line} {reason}" for line in re.findall(r"/kernos approve(?: [a-z2-7]{26})+", text))


def rechained(records):
    """With numbers and hashes that agree again, as a forger would leave them."""
    previous = "0" * 64
    for number, record in enumerate(records, 1):
        record.update(seq=number, prev_hash=previous)
        covered = {key: value for key, value in record.items() if key not in ("schema", "hash")}
        text = json.dumps(covered, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
        previous = record["hash"] = hashlib.sha256(text.encode()).hexdigest()


def retag(path, name, edit=None, *, to=None):
    """Writes a tag anew from its edited evidence, with a summary and a digest that fit."""
    history = GitHistory(Repository(path))
    git = history.repository.git
    tag = git.revparse_single(f"refs/tags/{name}")
    document = evidence_in(tag.message)
    del document["digest"]
    if edit:
        edit(document)
    evidence = msgspec.convert(document | (to or {}), Evidence)
    oid = history.write_tag(evidence, datetime.fromtimestamp(tag.tagger.time, UTC))
    git.references.create(f"refs/tags/{evidence.tag}", oid, force=True)


def to_first_format(evidence):
    """An edit for ``retag`` that leaves only the keys of the first format."""
    evidence["schema"] = "kernos-gitops.evidence/1"
    del evidence["guarantees"]
    for step in evidence["steps"]:
        del step["rejections"], step["directory"]
        for each in step["landings"]:
            del each["provenance"]
        for item in step["items"]:
            item.pop("details", None)


def failures(path, names=None):
    """What is wrong with each tag that does not verify; of all, or of these."""
    history = GitHistory(Repository(path))
    tags = (tag for tags in history.tags.values() for tag in tags if names is None or tag.name in names)
    found = {tag.name: mismatches(history, tag) for tag in tags}
    return {name: " ".join(causes) for name, causes in found.items() if causes}


class Releases(Gate):
    """Every tag that a run makes is verified on the spot."""

    def adopt(self, **numbers):
        history = GitHistory(Repository(self.hub.history.path))
        for evidence in baseline(history, self.hub.tip(), numbers):
            history.add_tags([evidence], self.hub.tick())

    def release(self, event=None, code=0, **env):
        """The tags that the run says it made, less their common prefix."""
        before = set(self.hub.tags())
        run = self.run(event or self.hub.events.push(), KERNOS_ONLY="release", **env)
        assert run.code == code, run.log
        made = json.loads(run.outputs["versions"])
        assert set(made) <= self.hub.tags().keys() - before
        assert failures(self.hub.history.path, made) == {}
        return [name.removeprefix("policy/") for name in made]

    def refused(self, event=None):
        return self.release(event, code=1)

    def reviewed(self, files, by="reviewer", reason="agreed with treasury", **options):
        """An open pull request that ``by`` has approved, whether or not that counts.

        For speed, the ids are those of ``diff`` and no gate is run.
        """
        pull = self.hub.open_pull(files, **options)
        self.approve_against(pull, pull.base_sha, by, reason)
        return pull

    def ids(self, pull, base=None):
        change = merged(Repository(self.hub.history.path), base or pull.base_sha, pull.head)
        return " ".join(item.id for item in Analysis(change).assess().items)

    def approve_against(self, pull, base, by="reviewer", reason="agreed with treasury"):
        if ids := self.ids(pull, base):
            self.hub.comment(pull, f"/kernos approve {ids} {reason}", by)

    def land(self, files, method="merge", **options):
        pull = self.reviewed(files, **options)
        self.hub.merge(pull, method)
        return pull

    def merge_stack(self, pulls, method="merge"):
        """Merges a stack at once, lowest first. With ``group``, one merge commit brings all of it."""
        hub, history = self.hub, self.hub.history
        onto = trunk = hub.tip()
        below = str(history.git.merge_base(trunk, pulls[0].head))
        for pull in pulls:
            if method == "rebase":
                for commit in history.between(below, pull.head):
                    tree = history.merged_tree(trunk, commit.id)
                    onto = history.commit([onto], {}, commit.author, "owner", tree=tree)
            elif method != "group" or pull is pulls[0]:
                head = pulls[-1].head if method == "group" else pull.head
                parents = [onto] if method == "squash" else [onto, head]
                onto = history.commit(
                    parents, {}, pull.author, WEB_FLOW, tree=history.merged_tree(trunk, head)
                )
            hub._land(pull, onto)
            pull.onto, below = trunk if method == "group" else pull.onto, pull.head
        return onto

    def verify(self, *names, **env):
        """Runs ``verify`` against the forge in a new clone. ``requests`` holds its API requests."""
        before = len(self.hub.traffic.api_requests)
        done = self.clone().cli("verify", *names, env=self.hub.runner_env | env)
        done.requests = list(map(str, self.hub.traffic.api_requests[before:]))
        return done

    def assert_confirmed(self):
        done = self.verify()
        verdicts = {line.partition(": ")[2] for line in done.stdout.splitlines()}
        assert (done.returncode, verdicts) == (0, {"verified, and confirmed on the forge"}), done

    @property
    def issues(self):
        return [each for each in self.hub.issues.values() if not isinstance(each, Pull)]

    def notice(self, place):
        if not isinstance(place, Pull):
            return place.body
        (only,) = [c.body for c in place.comments if c.login == ACTIONS and "kernos-gitops:release" in c.body]
        return only

    def approve_late(self, place, by="reviewer", code=0):
        comment = self.hub.comment(place, approval_in(self.notice(place)), by)
        return self.release(self.hub.events.issue_comment(comment), code)

    def evidence(self, name):
        return evidence_in(self.hub.tags()[f"policy/{name}"].message)

    def tag_by_hand(self, name, message="Release\n"):
        git, who = self.hub.history.git, self.hub.history.signature("colleague")
        git.create_tag(f"policy/{name}", self.hub.tip(), pygit2.enums.ObjectType.COMMIT, who, message)

    def clone(self):
        return clone_of(self.hub.history.path, Path(tempfile.mkdtemp(dir=self.folder)))
