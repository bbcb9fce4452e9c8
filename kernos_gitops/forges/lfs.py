"""This module downloads Git LFS objects by the batch API.

The API's address is made from the runner's variables, and never from a ``.lfsconfig``. Its answer gives an
address for each object, often on another host, with the headers to send there.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import timedelta
from functools import partial
from typing import Annotated, TypeAlias

import httpx
import msgspec

from kernos_gitops.core.credentials import basic_secret
from kernos_gitops.core.lfs import KeepObject, LfsPointer
from kernos_gitops.core.trace import timed
from kernos_gitops.forges.base import BaseApi
from kernos_gitops.forges.client import TIMEOUT, USER_AGENT, message_of, read
from kernos_gitops.forges.environment import REPOSITORY_NAME, same_origin
from kernos_gitops.forges.errors import ForgeError, Outage, ignoring

_KeepContent: TypeAlias = Callable[[Iterator[bytes]], None]

_MEDIA_TYPE = "application/vnd.git-lfs+json"
_OBJECTS_A_REQUEST = 100
_MOST_REDIRECTS = 5
_MOST_MINUTES = 20
_NO_ACCESS = (401, 403, 404)


class _ObjectAddress(msgspec.Struct):
    href: str
    header: dict[str, str] | None = None


class _ObjectActions(msgspec.Struct):
    download: _ObjectAddress | None = None


class _ObjectRefusal(msgspec.Struct):
    code: int = 0
    message: str = ""


class _OfferedObject(msgspec.Struct):
    oid: str = ""
    actions: _ObjectActions | None = None
    error: _ObjectRefusal | None = None


class _BatchReply(msgspec.Struct):
    objects: list[_OfferedObject]


class _HeadRepository(msgspec.Struct):
    full_name: Annotated[str, msgspec.Meta(pattern=rf"^{REPOSITORY_NAME}\Z")]


class _HeadWithRepository(msgspec.Struct):
    repo: _HeadRepository | None = None


class _PullWithRepository(msgspec.Struct):
    head: _HeadWithRepository


class LfsApi(BaseApi):
    def download_lfs(
        self, pointers: Collection[LfsPointer], keep: KeepObject, pull: int | None
    ) -> dict[LfsPointer, str]:
        if pull is None:
            return self._download_from(self.env.repository, pointers, keep, with_token=True)
        if self.dialect.forks_share_lfs:
            return {}
        fork = self.get(f"/pulls/{pull}", _PullWithRepository).head.repo
        if fork is None or fork.full_name == self.env.repository:
            return {}
        # A token that is bound to this repository is refused even by a public fork.
        for with_token in True, False:
            with ignoring(*_NO_ACCESS):
                refused = self._download_from(fork.full_name, pointers, keep, with_token=with_token)
                return {pointer: f"in the fork, {why}" for pointer, why in refused.items()}
        return dict.fromkeys(pointers, f"the gate's account may not read the fork {fork.full_name}")

    def _download_from(
        self, repository: str, pointers: Collection[LfsPointer], keep: KeepObject, *, with_token: bool
    ) -> dict[LfsPointer, str]:
        wanted, refused = sorted(pointers), {}
        with httpx.Client(timeout=TIMEOUT) as http:
            for start in range(0, len(wanted), _OBJECTS_A_REQUEST):
                some = wanted[start : start + _OBJECTS_A_REQUEST]
                offers = self.client.retrying()(self._offers, http, repository, some, with_token)
                for pointer in some:
                    offer = offers.get(pointer.oid, _OfferedObject())
                    if why := self._take(http, offer, partial(keep, pointer)):
                        refused[pointer] = self.client.clean(why)
        return refused

    def _offers(
        self, http: httpx.Client, repository: str, pointers: Sequence[LfsPointer], with_token: bool
    ) -> dict[str, _OfferedObject]:
        url = f"{self.env.server_url}/{repository}.git/info/lfs/objects/batch"
        headers = {"Accept": _MEDIA_TYPE, "Content-Type": _MEDIA_TYPE, "User-Agent": USER_AGENT}
        headers |= {"Authorization": f"Basic {self._secret}"} if with_token else {}
        body = {"operation": "download", "transfers": ["basic"], "objects": [p._asdict() for p in pointers]}
        with self._asking("the batch API"):
            response = http.send(httpx.Request("POST", url, headers=headers, json=body))
        if not response.is_success:
            said = f"the batch API answered {response.status_code}: {message_of(response)}"
            raise _failure(self.client.clean(said.replace(self._secret, "***")), response.status_code)
        return {each.oid: each for each in read(response, _BatchReply).objects}

    def _take(self, http: httpx.Client, offer: _OfferedObject, keep: _KeepContent) -> str | None:
        """Downloads one object. Returns the forge's words if it does not have it."""
        address = offer.actions and offer.actions.download
        if offer.error:
            said = f"it answered {offer.error.code}: {offer.error.message}"
            if offer.error.code not in (404, 410, 422):
                raise ForgeError(self.client.clean(said))
            return said
        if address is None:
            return "it gave no address for it"
        with ignoring(404, 410):
            self.client.retrying()(self._get, http, address, keep)
            return None
        return "nothing is at the address that it gave"

    def _get(self, http: httpx.Client, address: _ObjectAddress, keep: _KeepContent) -> None:
        """Follows redirects by itself, because httpx would take most headers along to another host."""
        url = address.href
        for _ in range(_MOST_REDIRECTS + 1):
            with self._asking("the object's address"):
                # A request that is made this way has no cookie of the forge's.
                request = httpx.Request("GET", url, headers=self._headers(address, url))
                with closing(http.send(request, stream=True)) as response:
                    if response.is_success:
                        return keep(self._content(response))
            if response.next_request is None:
                raise _failure(f"{request.url.host} answered {response.status_code}", response.status_code)
            url = str(response.next_request.url)
        raise ForgeError(f"the object's address redirects more than {_MOST_REDIRECTS} times")

    def _headers(self, address: _ObjectAddress, url: str) -> httpx.Headers:
        """Returns the address's own headers. Gitea puts our token among them, which only the forge gets."""
        given = (address.header or {}) if same_origin(url, address.href) else {}
        if not same_origin(url, self.env.server_url):
            given = {k: v for k, v in given.items() if self.env.token not in v and self._secret not in v}
        headers = httpx.Headers({"User-Agent": USER_AGENT, "Accept-Encoding": "identity"})
        headers.update(given)
        return headers

    def _content(self, response: httpx.Response) -> Iterator[bytes]:
        deadline = self.client.now() + timedelta(minutes=_MOST_MINUTES)
        for chunk in response.iter_raw():
            if self.client.now() > deadline:
                raise ForgeError(f"the download took more than {_MOST_MINUTES} minutes")
            yield chunk

    @contextmanager
    def _asking(self, what: str) -> Iterator[None]:
        """Names only the kind of a failure, since its words may quote a signed address or a header."""
        try:
            with timed(f"asking {what}"):
                yield
        except (httpx.InvalidURL, httpx.UnsupportedProtocol, httpx.LocalProtocolError, UnicodeError):
            raise ForgeError(f"{what}, or a header for it, is not usable") from None
        except httpx.HTTPError as error:
            raise Outage(f"{what} gave no whole answer ({type(error).__name__})") from None

    @property
    def _secret(self) -> str:
        return basic_secret(self.env.token)


def _failure(message: str, status: int) -> ForgeError:
    """Returns the error for a status. Git LFS has a rate limit of its own, so the API's is not used up."""
    return Outage(message, status) if status >= 500 or status == 429 else ForgeError(message, status)
