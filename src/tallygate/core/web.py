"""Where a repository's files can be read in a browser."""

import re

from tallygate.core.git import Repo
from tallygate.core.text import from_git

# Whatever stands before an `@` may be a token, and is dropped.
_REMOTE = (
    r"(?:(https?|ssh|git)://)?(?:[^/]*@)?([\w.-]+)(?(1)(:\d+)?/|:/?)"
    r"((?:[\w.-]+/)+[\w.-]+?)(?:\.git)?/?"
)
_FILES = {"github": "blob", "gitlab": "-/blob"}


def files_address(repo: Repo) -> str:
    """What comes before `/COMMIT/PATH`, if `origin` is on a GitHub or GitLab host."""
    remote = from_git(repo.ask("config", "--get", "remote.origin.url", allow=1)).strip()
    if not (found := re.fullmatch(_REMOTE, remote, re.ASCII)):
        return ""
    scheme, host, port, project = found.groups("")
    kind = next((_FILES[name] for name in host.lower().split(".") if name in _FILES), None)
    return f"https://{host}{port if scheme == 'https' else ''}/{project}/{kind}" if kind else ""
