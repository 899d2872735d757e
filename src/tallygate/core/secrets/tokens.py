"""Credentials that are known by their shape: providers' tokens and private keys."""

import re
from collections.abc import Iterator

from tallygate.core.secrets.model import (
    PRIVATE_KEY,
    Secret,
    digest,
    is_patterned,
    pattern,
    says_it_is_invented,
)

# Each starts with two literal letters, which the regular expression engine finds at memory speed.
_SHAPES = (
    ("anthropic-key", r"sk-ant-[\w-]{20,}"),
    ("openai-key", r"sk-(?!ant-)[\w-]{20,}"),
    ("groq-key", r"gsk_[A-Za-z0-9]{20,}"),
    ("nvidia-key", r"nvapi-[\w-]{20,}"),
    ("perplexity-key", r"pplx-[A-Za-z0-9]{48}"),
    ("xai-key", r"xai-[A-Za-z0-9]{80}"),
    ("aws-access-key", r"AKIA[A-Z0-9]{16}(?![A-Za-z0-9])"),
    ("aws-access-key", r"ASIA[A-Z2-7]{16}(?![A-Za-z0-9])"),
    ("aws-bedrock-key", r"ABSK[A-Za-z0-9+/]{109,269}={0,2}(?![A-Za-z0-9+/])"),
    ("aws-bedrock-key", r"bedrock-api-key-[A-Za-z0-9+/]{60,}"),
    ("google-api-key", r"AIza[\w-]{35}(?![A-Za-z0-9])"),
    ("google-client-secret", r"GOCSPX-[\w-]{28}"),
    ("google-access-token", r"ya29\.[\w.-]{60,}"),
    ("github-token", r"gh[posru]_(?:[A-Za-z0-9]{36,}|\d{1,20}_[\w.-]{36,})"),
    ("github-fine-grained-token", r"github_pat_\w{60,}"),
    ("gitlab-token", r"gl(?:pat|rtr?|dt|ptt|cbt|soat|oas|imt|ft|agent)-[\w-]{20,}"),
    ("slack-token", r"xox[baprse]-[A-Za-z0-9-]{10,}"),
    ("slack-token", r"xapp-\d-[A-Za-z0-9]+-\d+-[A-Za-z0-9]{20,}"),
    ("slack-webhook", r"hooks\.slack\.com/(?:services|triggers)/T\w{8,12}/\w{9,16}/\w{24}"),
    ("stripe-key", r"sk_live_[A-Za-z0-9]{24,}"),
    ("stripe-key", r"rk_live_[A-Za-z0-9]{24,}"),
    ("sendgrid-key", r"SG\.[\w-]{22}\.[\w-]{43}"),
    ("npm-token", r"npm_[A-Za-z0-9]{36}(?![A-Za-z0-9])"),
    ("pypi-token", r"pypi-AgE[\w-]{50,}"),
    ("rubygems-token", r"rubygems_[a-f0-9]{48}"),
    ("docker-token", r"dckr_[po]at_[\w-]{27,}"),
    ("hugging-face-token", r"hf_[A-Za-z]{34}(?![A-Za-z0-9])"),
    ("digitalocean-token", r"do[opr]_v1_[a-f0-9]{64}"),
    ("databricks-token", r"dapi[a-f0-9]{32}(?![A-Za-z0-9])"),
    ("shopify-token", r"shp(?:at|ca|pa|ss)_[a-fA-F0-9]{32}"),
    ("vault-token", r"hv[sb]\.[\w-]{90,}"),
    ("atlassian-token", r"ATATT3[\w=-]{150,}"),
    ("linear-key", r"lin_api_[A-Za-z0-9]{40}"),
    ("notion-token", r"ntn_\d{11}[A-Za-z0-9]{35}"),
    ("sentry-token", r"sntryu_[a-f0-9]{64}"),
    ("grafana-token", r"glsa_[A-Za-z0-9]{32}_[A-Fa-f0-9]{8}"),
    ("age-key", r"AGE-SECRET-KEY-1[A-Z0-9]{58}"),
)
# Style sheets and SSH have names such as sk-toggleable-label-arrow.
_MAY_BE_WORDS = ("openai-key", "gitlab-token")
_RANDOM = r"[A-Za-z0-9]{16}|[A-Z].*\d|\d.*[A-Z]|(?:[a-z][A-Z].*){3}"
_BASE64 = r"[A-Za-z0-9+/]"
_EMBEDDING = 40
# The settings that stand beside a Firebase or Maps key in a client, where it is public by design.
_CLIENT_SETTINGS = r"authDomain|messagingSenderId|firebaseapp\.com|GCM_SENDER_ID"
_CLIENT_NAME = (
    r"(?i)(firebase\w*api_?key|\"current_key|android\.geo\.API_KEY\"\s+android:value)\W{1,8}$"
    r"|maps\.googleapis\.com/maps/api/js\?\S*$"
)
_PLAIN_NAME = r"(?i)(?<!\w)api_?key(</key>\s*<string>|\W{1,6})$"

_KEY_HEADER = r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
_LONGEST_KEY = 20_000
# Header fields, quotes and escaped line ends may stand between a key's header and its body.
_KEY_BODY = r"(?s).{0,200}?[A-Za-z0-9+/]{40}"


def tokens_in(text: str) -> Iterator[Secret]:
    for name, shape in _SHAPES:
        if _literal_start(shape) not in text:
            continue
        for found in pattern(_at_word_start(shape)).finditer(text):
            token = found[0]
            is_words = name in _MAY_BE_WORDS and not pattern(_RANDOM).search(token[:200])
            if is_words or _is_embedded(text, found):
                continue
            harmless = says_it_is_invented(token)
            harmless |= name == "google-api-key" and _is_for_a_client(text, found)
            yield Secret("shape", name, *found.span(), digest(token), harmless, is_patterned(token))


def _literal_start(shape: str) -> str:
    found = pattern(r"[\w-]+").match(shape)
    return found[0] if found else ""


def _at_word_start(shape: str) -> str:
    """Looks behind after two letters, to keep the literal first. An escape ends a word."""
    return rf"{shape[:2]}(?:(?<![A-Za-z0-9]..)|(?<=\\[nrt]..)|(?<=%[0-9A-F]{{2}}..)){shape[2:]}"


def _is_embedded(text: str, found: re.Match[str]) -> bool:
    """Whether the letters only happen to occur inside base64, as of a font or an image."""
    if not pattern(f"{_BASE64}+").fullmatch(found[0]):
        return False
    before = text[max(0, found.start() - 100) : found.start()][::-1]
    after = text[found.end() : found.end() + 100]
    runs = [pattern(f"{_BASE64}*").match(side) for side in (before, after)]
    around = "".join(run[0] for run in runs if run)
    # A path is made of the same letters, and has more slashes and fewer capitals.
    capitals = sum(map(str.isupper, around))
    return len(around) >= _EMBEDDING and capitals > len(around) / 5 > around.count("/")


def _is_for_a_client(text: str, found: re.Match[str]) -> bool:
    before = text[max(0, found.start() - 400) : found.start()]
    if pattern(_CLIENT_NAME).search(before[-120:]):
        return True
    table = before.rpartition("{")[2] + text[found.end() : found.end() + 400].partition("}")[0]
    return bool(pattern(_PLAIN_NAME).search(before) and pattern(_CLIENT_SETTINGS).search(table))


def private_keys_in(text: str) -> Iterator[Secret]:
    for header in pattern(_KEY_HEADER).finditer(text) if "-----BEGIN" in text else ():
        limit = header.end() + _LONGEST_KEY
        ends = (text.find(mark, header.end(), limit) for mark in ("-----END", "-----BEGIN"))
        end = min((place for place in ends if place >= 0), default=min(limit, len(text)))
        if not pattern(_KEY_BODY).match(text, header.end(), end):
            yield Secret("shape", PRIVATE_KEY, *header.span(), digest(header[0]), True)
            continue
        body = pattern(r"\\[nr]|[^A-Za-z0-9+/]").sub("", text[header.end() : end])
        yield Secret("shape", PRIVATE_KEY, header.start(), end, digest(body))
