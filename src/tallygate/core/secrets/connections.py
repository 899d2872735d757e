"""Passwords in URLs and in the connection strings of databases and cloud services."""

import re
from collections.abc import Iterator

from tallygate.core.secrets.model import (
    CONNECTION_STRING,
    Secret,
    digest,
    is_likely_password,
    pattern,
)

# Oracle's driver writes user/password@host.
_URL = (
    r"(?:://[^\s:/@\"'`]{0,200}+:|:thin:\w{1,200}+/)(?P<password>[^\s/\"'`]{1,300})"
    r"@/{0,2}(?P<host>[\w.:\[\]${}-]+)"
)
# Go's driver for MySQL writes user:password@tcp(host).
_DSN = r"\w:(?P<password>[^\s:/\"'`]{1,300})@tcp6?\((?P<host>[\w.:\[\]${}%-]+)"
_KEY = r"(?:password|pwd|accountkey|sharedaccesskey)"
_FIELDS = (
    rf"(?i)[;&? ]{_KEY}=(?P<password>[^\s;&\"'`]{{1,300}})",
    # Between semicolons a field may come first, and may have spaces or quotes.
    rf"(?i)[\"'`]{_KEY} ?= ?'?(?P<password>[^\s;\"'`]{{1,300}})(?='?;)",
    rf"(?i); ?{_KEY}(?: = ?'?|=')(?P<password>[^\s;\"'`]{{1,300}})(?=[;\"'`])",
)
_SERVER = (
    r"(?i)(?:\b(?:(?:server|data source)(?: = ?|=)|(?:host|accountname|(?:account)?endpoint)=)"
    r"(?:tcp:|\w+://)?|://)(?P<host>[\w.()-]+)"
)
_LOCAL = r"(?i)localhost\b(?![.-])|127\.\d|0\.0\.0\.0|\[::1\]|\(local|\.$|devstoreaccount1"


def connection_passwords(text: str) -> Iterator[Secret]:
    """One for this machine, or that is only a default or a template, counts as a placeholder."""
    for found in pattern(_URL).finditer(text) if "@" in text and ":" in text else ():
        yield _secret(found, found["host"])
    for found in pattern(_DSN).finditer(text) if "@tcp" in text else ():
        yield _secret(found, found["host"])
    if not any(each in text for each in ("assword", "ASSWORD", "wd", "WD", "Key=", "Key =")):
        return
    for found in (each for field in _FIELDS for each in pattern(field).finditer(text)):
        before = text[max(0, found.start() - 300) : found.start()].rpartition("\n")[2]
        after = text[found.end() : found.end() + 300].partition("\n")[0]
        if server := pattern(_SERVER).search(f"{before} {after}"):
            yield _secret(found, server["host"])


def _secret(found: re.Match[str], host: str) -> Secret:
    password = found["password"]
    harmless = bool(pattern(_LOCAL).match(host)) or not is_likely_password(password)
    start, end = found.span("password")
    return Secret(
        "shape", CONNECTION_STRING, start, end, digest(password), harmless, guessable=True
    )
