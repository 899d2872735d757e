"""The one comment that a pull request has from tallygate."""

from contextlib import suppress

import msgspec

from tallygate.core.documents import Json
from tallygate.forge.github.api import Api, Refused

FILE = "comment.json"
"""In the job's artifact, for a later workflow whose token can write."""

_MARK = "<!-- tallygate "
# GitHub refuses a comment of more than 65,536 characters.
_LIMIT = 64_000


class Comment(msgspec.Struct, rename="camel"):
    pull_request: int
    report: str
    is_worth_telling: bool
    """If not, it only replaces an earlier comment."""


def keep_comment(api: Api, comment: Comment, head: str, run_url: str) -> None:
    """Writes nothing for a head that has been replaced, or for a run that has had its say."""
    number = comment.pull_request
    if api.get(f"pulls/{number}")["head"]["sha"] != head:
        return
    mark = f"{_MARK}{run_url} -->\n"
    ours = _own_comment(api, number)
    report = (
        comment.report if len(comment.report) <= _LIMIT else "The report is too long to show.\n"
    )
    body = f"{mark}{report}\nThis is the result of [the audit of {head[:12]}]({run_url}).\n"
    if ours is None and comment.is_worth_telling:
        api.send("POST", f"issues/{number}/comments", {"body": body})
    elif ours and not ours["body"].startswith(mark):
        api.send("PATCH", f"issues/comments/{ours['id']}", {"body": body})


def _own_comment(api: Api, number: int) -> Json | None:
    """Anyone can copy the mark, and could rewrite a report that went into their comment."""
    listed = api.pages(f"issues/{number}/comments")
    marked = [each for each in listed if each["user"] and (each["body"] or "").startswith(_MARK)]
    login = None
    # The token of a workflow or an app is a bot's, and cannot ask who it is.
    with suppress(Refused):
        login = api.get("/user")["login"] if marked else None
    for each in marked:
        if each["user"]["login"] == login or (not login and each["user"]["type"] == "Bot"):
            return each
    return None
