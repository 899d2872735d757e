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
_FIELD = (
    r"(?i)[;&? ](?:password|pwd|accountkey|sharedaccesskey)="
    r"(?P<password>[^\s;&\"'`]{1,300})"
)
_SERVER = (
    r"(?i)(?:\b(?:server|host|data source|accountname|(?:account)?endpoint)=(?:tcp:|\w+://)?|://)"
    r"(?P<host>[\w.()-]+)"
)
_LOCAL = r"(?i)localhost\b(?![.-])|127\.\d|0\.0\.0\.0|\[::1\]|\(local|\.$|devstoreaccount1"


def connection_passwords(text: str) -> Iterator[Secret]:
    """One for this machine, or that is only a default or a template, counts as a placeholder."""
    for found in pattern(_URL).finditer(text) if "@" in text and ":" in text else ():
        yield _secret(found, found["host"])
    fields = ("assword=", "ASSWORD=", "wd=", "WD=", "Key=")
    for found in pattern(_FIELD).finditer(text) if any(each in text for each in fields) else ():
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
