"""Every kind of credential that a text may hold, plain or in base64."""

import base64
import json
import os
import re
from collections.abc import Iterator, Mapping

from tallygate.core.secrets.connections import connection_passwords
from tallygate.core.secrets.model import (
    ENCODED_PASSWORD,
    Secret,
    digest,
    is_likely_password,
    pattern,
)
from tallygate.core.secrets.tokens import private_keys_in, tokens_in

# A whole value in base64. What is longer than this is a file, and no credential.
_ENCODED = r"[\s\"'=:>`]([A-Za-z0-9+/]{11,20000}+={0,2})(?![\w+/.(-])"
# Where the format says that the value is `user:password`, or a password.
_LOGIN_FIELD = r"(?i)(\"auth\"\s*:|\b_auth\s*=|\bbasic)\W{0,3}$"
_PASSWORD_FIELD = r"(?i)(passw(or)?d|secret|token|api[_-]?key)[\"']?\s*[:=]\W{0,3}$"
_PASSWORD_FORMATS = r"kind\W{1,5}Secret\b|:_password\s*="
_SESSION_VARIABLE = (
    r"\b(PATH|HOME|SHELL|USER|LOGNAME|PWD|OLDPWD|SHLVL|HOSTNAME|TERM|LANG|SSH_AUTH_SOCK|USERPROFILE"
    r"|APPDATA|COMPUTERNAME|RUNNER_OS|GITHUB_RUN_ID|CI_JOB_ID)(?:=\"?|\\?[\"']?: \\?[\"']|\":\")"
    r"[\w/]"
)
_DUMP_VARIABLES = 6
_DUMP_SPAN = 8_000


def find_secrets(text: str, values: Mapping[str, str] | None = None) -> list[Secret]:
    """In the order of the text. `values` are declared secrets by the name of their variable."""
    found = [*_declared(text, values or {}), *_plain(text), *_encoded(text), *_dumps(text)]
    return sorted(found, key=lambda secret: (secret.start, -secret.end))


def _plain(text: str) -> list[Secret]:
    """A token that serves as the password of a URL is found once, as the token."""
    tokens = [*tokens_in(text), *private_keys_in(text)]
    starts = {token.start for token in tokens}
    return tokens + [each for each in connection_passwords(text) if each.start not in starts]


def _declared(text: str, values: Mapping[str, str]) -> Iterator[Secret]:
    for name, value in sorted(values.items()):
        from urllib.parse import quote

        raw = os.fsencode(value)
        spellings = {
            value,
            value.replace("\n", "\r\n"),
            json.dumps(value)[1:-1],
            json.dumps(value, ensure_ascii=False)[1:-1],
            quote(raw, safe=""),
            # The last characters depend on what was encoded after it.
            base64.b64encode(raw).decode()[: len(raw) * 4 // 3],
        }
        for spelling in sorted(spellings):
            for found in re.finditer(re.escape(spelling), text):
                yield Secret("value", name, *found.span(), digest(value), guessable=True)


def _encoded(text: str) -> Iterator[Secret]:
    """As in a Kubernetes Secret, a kubeconfig, Docker's or npm's login, or an HTTP header."""
    holds_passwords = ("Secret" in text or "_password" in text) and pattern(
        _PASSWORD_FORMATS
    ).search(text)
    for found in pattern(_ENCODED).finditer(f" {text}"):
        if not (decoded := _decoded(found[1])):
            continue
        start, end = found.start(1) - 1, found.end(1) - 1
        inside = _plain(decoded)
        yield from (each._replace(start=start, end=end) for each in inside)
        label, password = text[max(0, start - 60) : start], ""
        if pattern(_LOGIN_FIELD).search(label):
            password = decoded.partition(":")[2]
        elif holds_passwords and pattern(_PASSWORD_FIELD).search(label):
            password = decoded.strip()
        if password and not inside:
            harmless = not is_likely_password(password)
            yield Secret(
                "shape", ENCODED_PASSWORD, start, end, digest(password), harmless, guessable=True
            )


def _decoded(value: str) -> str:
    """The text that it encodes, or nothing if it is a word or encodes other data."""
    try:
        decoded = base64.b64decode(value).decode("ascii") if len(value) % 4 == 0 else ""
    except ValueError:
        return ""
    return decoded if "".join(decoded.split()).isprintable() else ""


def _dumps(text: str) -> Iterator[Secret]:
    """Many of a login's or a runner's variables, with their values, close together."""
    if "PATH" not in text or ("HOME" not in text and "USERPROFILE" not in text):
        return
    near: dict[str, int] = {}
    for found in pattern(_SESSION_VARIABLE).finditer(text.replace("\\n", " \n")):
        near = {name: at for name, at in near.items() if found.start() - at < _DUMP_SPAN}
        near[found[1]] = found.start()
        if len(near) >= _DUMP_VARIABLES:
            yield Secret("environment", "environment", min(near.values()), found.end(), "")
            return
