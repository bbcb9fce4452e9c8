"""This module works out the answers of ``serve`` from the version tags. It knows no HTTP server."""

import msgspec

from kernos_gitops.core import limits
from kernos_gitops.core.errors import InputError
from kernos_gitops.core.files import in_memory
from kernos_gitops.core.values import Json
from kernos_gitops.corpus.reader import batches
from kernos_gitops.git.repository import Repository
from kernos_gitops.git.versions import Versions
from kernos_gitops.impact.trial import run_trial
from kernos_gitops.kernel.released import ReleasedRules, released
from kernos_gitops.languages.interface import DRAFT, Policy, PolicyPair
from kernos_gitops.languages.rules.language import RULES
from kernos_gitops.release.history import GitHistory
from kernos_gitops.release.sources import Tag


class ApiError(Exception):
    """A request is refused, with this status and the kernel's form of an error."""

    def __init__(self, status: int, code: str, message: str, details: dict[str, Json] | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.body = {"error": {"code": code, "message": message, "details": details or {}}}


class _TestRequest(msgspec.Struct):
    policy_a: Json
    policy_b: Json
    corpus: list[msgspec.Raw] = []


class Answers:
    """Answers requests from the tags as they are at that moment. Only one thread may use it at a time."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._released: dict[Tag, ReleasedRules | None] = {}

    def policies(self) -> list[dict[str, Json]]:
        return list(map(_summary, self._versions()))

    def policy(self, path: str) -> Json:
        """Answers for ``NAME`` or ``NAME/VERSION``. A name may hold slashes."""
        known = self._versions()
        for tag, found in known.items():
            if path == f"{tag.policy}/{tag.version}":
                return _summary(tag) | {"source": found.source}
        if versions := [_summary(tag) for tag in known if tag.policy == path]:
            return versions
        raise _not_found(path)

    def test(self, body: bytes) -> dict[str, Json]:
        """Replays the request's corpus on its two policies, and returns the flips."""
        try:
            request = msgspec.json.decode(body, type=_TestRequest)
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            raise ApiError(400, "invalid_json", f"the body is not the expected JSON: {error}") from None
        before, after = self._select(request.policy_a, "policy_a"), self._select(request.policy_b, "policy_b")
        rows = b"[" + b",".join(request.corpus) + b"]"
        corpus = in_memory("corpus.json", rows)
        try:
            return run_trial(RULES, PolicyPair((before,), (after,)), batches(corpus)).as_json()
        except InputError as error:
            problem = error.problems[0]
            row = f"row {problem.line - 1} of the corpus: " if problem.line else ""
            raise _invalid("corpus", row + problem.cause) from None

    def _select(self, selector: Json, field: str) -> Policy:
        match selector:
            case {"source": str(source)}:
                if len(source.encode()) > limits.TEXT_BYTES:
                    raise _invalid(field, f"a policy has at most {limits.size_in_words(limits.TEXT_BYTES)}")
                return _parsed(source.removeprefix("\ufeff"), f"{DRAFT}.policy", DRAFT)
            case {"name": str(name), "version": version} if type(version) is int and version >= 0:
                for tag, found in self._versions().items():
                    if (tag.policy, tag.version) == (name, version):
                        return _parsed(found.source, found.file, str(version))
                raise _not_found(f"{name}@{version}")
        raise _invalid(field, f"{field} must have a name and a version, or a source")

    def _versions(self) -> dict[Tag, ReleasedRules]:
        """Returns the released versions of the rule policies, by name and then by version."""
        versions, known = Versions(self._repository), self._released
        self._released = {
            tag: known[tag] if tag in known else released(versions, tag.policy, tag.version)
            for tags in GitHistory(self._repository).tags.values()
            for tag in tags
        }
        return {tag: each for tag, each in self._released.items() if each}


def _summary(tag: Tag) -> dict[str, Json]:
    created_at = tag.date.strftime("%Y-%m-%dT%H:%M:%S.000Z")
    return {
        "policy_id": f"pol_{tag.id[:26]}",
        "name": tag.policy,
        "version": tag.version,
        "created_at": created_at,
    }


def _parsed(source: str, file: str, version: str) -> Policy:
    try:
        return RULES.parse(source, file, version)
    except InputError as error:
        problem = error.problems[0]
        details = {"line": problem.line, "column": problem.column, "message": problem.cause}
        message = f"line {problem.line}, column {problem.column}: {problem.cause}"
        raise ApiError(422, "policy_invalid", message, details) from None


def _invalid(field: str, message: str) -> ApiError:
    return ApiError(422, "invalid_request", message, {"field": field})


def _not_found(what: str) -> ApiError:
    return ApiError(404, "policy_not_found", f"there is no released rule policy {what[:300]}")
