"""A client for the little of GitHub's API that a job needs."""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import requests

from tallygate import __version__
from tallygate.core.documents import Json
from tallygate.core.errors import MALFORMED, CannotMeasure
from tallygate.core.files import MEGABYTE
from tallygate.core.progress import say
from tallygate.core.text import clip

_TRIES = 3
_LONGEST_WAIT = 90
_TIMEOUT = 30


class Refused(CannotMeasure):
    """GitHub did not do it. The status is 0 if no answer says that it never will."""

    def __init__(self, problem: str, status: int = 0) -> None:
        super().__init__(problem)
        self.status = status

    def advice(self, permission: str) -> str:
        needs = f" The job needs the permission `{permission}`."
        return f"{self}{needs if self.status in (403, 404) else ''}"


@dataclass(frozen=True)
class Api:
    url: str
    graphql_url: str
    repository: str
    token: str = field(repr=False)

    def get(self, path: str, **query: object) -> Any:
        return _document(self._send("GET", self._address(path), params=query))

    def send(self, method: str, path: str, document: Json) -> Any:
        return _document(self._send(method, self._address(path), json=document))

    def pages(self, path: str, key: str = "", **query: object) -> Iterator[Json]:
        """Every entry of a list. `key` names the list, if each page is an object."""
        response = self._send("GET", self._address(path), params={"per_page": 100, **query})
        while True:
            page = _document(response)
            yield from page[key] if key else page
            following = response.links.get("next", {}).get("url")
            if not following:
                return
            if not following.startswith(f"{self.url}/"):
                raise Refused("GitHub's next page is on another server, which gets no token")
            response = self._send("GET", following)

    def query(self, text: str, **variables: object) -> Any:
        """GraphQL reports an error with the status 200."""
        given = {"query": text, "variables": variables}
        reply = _document(self._send("POST", self.graphql_url, json=given, repeatable=True))
        if errors := reply.get("errors"):
            raise Refused(f"GitHub refused a query: {clip(str(errors[0].get('message')))}")
        return reply["data"]

    def download(self, path: str, limit: int) -> bytes:
        """The library drops the token when it is sent on to another server."""
        data = bytearray()
        try:
            with self._send("GET", self._address(path), stream=True) as response:
                for piece in response.iter_content(MEGABYTE):
                    data += piece
                    if len(data) > limit:
                        raise Refused(f"the download is larger than {limit // MEGABYTE} MiB")
        except requests.RequestException as error:
            raise Refused(f"the download broke off ({type(error).__name__})") from error
        return bytes(data)

    def _address(self, path: str) -> str:
        """A path with no leading slash is below the repository."""
        return self.url + (path if path.startswith("/") else f"/repos/{self.repository}/{path}")

    def _authorise(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Bearer {self.token}"
        return request

    def _send(
        self, method: str, address: str, *, repeatable: bool = False, **given: Any
    ) -> requests.Response:
        """A POST that failed on the way may have been carried out, so it is not sent again."""
        headers = {
            "Accept": "application/vnd.github+json",
            "X-GitHub-Api-Version": "2022-11-28",
            "User-Agent": f"tallygate/{__version__}",
        }
        attempt = 0
        while True:
            attempt += 1
            backoff = 2.0**attempt if repeatable or method != "POST" else None
            try:
                response = requests.request(
                    method,
                    address,
                    headers=headers,
                    auth=self._authorise,
                    timeout=_TIMEOUT,
                    **given,
                )
            except requests.RequestException as error:
                refusal = Refused(f"GitHub could not be reached ({type(error).__name__})")
                wait = backoff
            else:
                if response.ok:
                    return response
                refusal, wait = _refusal(response, backoff)
            if wait is None or wait > _LONGEST_WAIT or attempt == _TRIES:
                raise refusal
            say(f"{refusal} Trying again in {wait:.0f} s.")
            time.sleep(wait)


def _refusal(response: requests.Response, backoff: float | None) -> tuple[Refused, float | None]:
    """With the seconds after which it is worth asking again, if it is."""
    status, headers, said = response.status_code, response.headers, response.reason
    with suppress(*MALFORMED):
        said = str(response.json()["message"])
    problem = f"GitHub answered {status}: {clip(said)}"
    if status not in (403, 429):
        return Refused(problem, status), backoff if status >= 500 else None
    with suppress(KeyError, ValueError):
        return Refused(problem), max(0, int(headers["retry-after"]))
    if headers.get("x-ratelimit-remaining") == "0":
        with suppress(KeyError, ValueError):
            return Refused(problem), max(0, int(headers["x-ratelimit-reset"]) - time.time()) + 1
    if status == 429 or "rate limit" in said.lower():
        return Refused(problem), 60
    return Refused(problem, status), None


def _document(response: requests.Response) -> Any:
    try:
        return response.json() if response.content else {}
    except ValueError as error:
        raise Refused("GitHub's answer is not JSON") from error
