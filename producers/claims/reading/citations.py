"""Places and commits that a piece of text names."""

import re
from collections.abc import Iterator
from dataclasses import replace

from tallygate.analysis.syntax import LANGUAGES
from tallygate.producers.claims.model import Citation

CJK = "\u3400-\u9fff"

_UNPARSED = "vue|svelte|kt|scala|c|h|cc|cpp|hpp|rb|php|swift|ex|lua|pl|sh|sql|tf"
_EXTENSIONS = "|".join([*(each[1:] for one in LANGUAGES for each in one.suffixes), _UNPARSED])
SOURCE_FILE = re.compile(rf"\.(?:{_EXTENSIONS})$")
PROJECT_FILE = re.compile(
    rf"\.(?:{_EXTENSIONS}|json|toml|ya?ml|xml|html|txt|lock|mod|cfg|conf|ini|md)$"
    r"|(?:^|/)(?:Dockerfile|Makefile|Gemfile|Jenkinsfile)$"
)

_PATH = r"(?<![\w./\\@+~:-])(?:[\w./\\@+~-]|\[[\w.]{1,40}\]|\([\w-]{1,40}\)(?=/)){1,400}?"
_LINES = r"L?(?P<line>\d{1,18})(?::\d{1,5})?(?: ?[-–—~] ?L?(?P<end>\d{1,18})(?![0-9a-z]))?(?![0-9])"
_SPAN = r"L?\d{1,9}(?:-L?\d{1,9})?"
# After a space, a number that a word follows is a count: "a.py:3, 2 times".
_MORE = (
    rf"(?P<more>(?:,{_SPAN}(?![0-9])"
    rf"|(?:,? and|,) {_SPAN}(?=$|[;)`]|[.,](?!\d)| and | [(—–])){{0,100}})"
)
_JOINT = r"(?:`?[:：] ?(?=L?\d)|#(?=L)|`?,? \(?[Ll]ines? |`? ?第 ?)"
_AFTER = r"(?: ?行)?[`*)]{0,3}"
_COMMIT = (
    r"(?: ?[(（] ?(?:(?:at |in )?commit:? |提交 ?|at |@)?"
    r"`?(?P<commit>[^\s()（）`]{1,80})`? ?[)）])?"
)
_TAIL = _JOINT + _LINES + _MORE + _AFTER + _COMMIT

_LOCATION = re.compile(rf"(?P<file>{_PATH}){_TAIL}")
_FIRST_LOCATION = re.compile(rf"[`*]{{0,3}}(?P<file>[^`*:：]{{1,400}}?){_TAIL}")
_LINE_FIRST = re.compile(
    rf"\b[Ll]ines? {_LINES} (?:of|in) `?(?P<file>[\w./-]{{0,400}}\w)(?P<more>)(?P<commit>)"
)
_LINELESS = re.compile(rf"`?(?P<file>[^\s`]{{1,400}}?)`?{_COMMIT}(?:[.,;]?(?:\s|$))")
_BARE_PATH = re.compile(
    r"(?<![\w./\\@+~:<>{}*$%-])[\w-]+(?:/[\w-][\w.-]*)+(?<!\.)(?![\w/:#*])", re.A
)
_LINK = re.compile(r"\[([^\[\]]{1,400})\]\(([^()\s]{1,800})\)")
_URL = re.compile(r"\b[a-z]{2,10}://\S+")
_HASH = re.compile(r"[0-9a-f]{7,40}", re.I)
_NAMED_COMMIT = re.compile(
    r"(?:(?:\b(?:commits?|revision)[*_:]{0,5}|提交[*:：]{0,5}) ?`?"
    # After a weaker cue, only a mixture of digits and letters is taken for a hash.
    r"|(?:\b(?:(?:added|removed|deleted|fixed|introduced|reverted|patched) (?:in|by)|since|fix) "
    r"|:L?[\d-]{1,20}`? ?@ ?"
    r"|:L?[\d-]{1,20}`? \()`?(?=\d*[a-f])(?=[a-f]*\d))([0-9a-f]{7,40})(?![0-9a-z])",
    re.I,
)
_NEXT_COMMIT = re.compile(r"`?(?:,|,? and) `?(?=\d*[a-f])(?=[a-f]*\d)([0-9a-f]{7,40})(?!\w)")
_WORDED_RANGE = re.compile(r"\b([Ll]ines \d{1,9}) (?:to|through) (?=\d)")
_BARE_HASH = re.compile(
    r"(?<![\w/=.:#%-])(?=\d*[a-f])(?=[a-f]*\d)(?:[0-9a-f]{40}|[0-9a-f]{7,12})(?![\w/-]|\.\w)"
)
_AT_COMMIT = re.compile(r"(`?)([0-9a-f]{7,40}|HEAD[~^\d]{0,9}):(?=[^\s:]+:L?\d)")
_NEXT_PATH = re.compile(r"`?(?:,|,? and|;) `?([\w./-]{1,400}\w)`?(?=$|[,;.]| and )")


def looks_like_hash(text: str) -> bool:
    return bool(_HASH.fullmatch(text))


def evidence_in(value: str) -> list[Citation]:
    """The value of an `Evidence:` field, which is a citation whatever it looks like."""
    text = _plain(value).strip()
    # As git writes it: `9f3c2ab:app.py:12`.
    if at := _AT_COMMIT.match(text):
        text = at[1] + text[at.end() :]
    if first := _FIRST_LOCATION.match(text):
        named = [replace(each, commit=at[2]) if at else each for each in _citations(first, value)]
        rest = text[first.end() :]
        return [*named, *_project_locations(rest), *_listed_paths(rest)]
    if found := _project_locations(text):
        return found
    lineless = _LINELESS.match(text)
    if lineless and ("/" in lineless["file"] or PROJECT_FILE.search(lineless["file"])):
        rest = text[lineless.end("file") :]
        cited = Citation(lineless["file"], commit=lineless["commit"], raw=value)
        return [cited, *_listed_paths(rest)]
    return []


def locations_in(text: str) -> list[Citation]:
    """Everything in prose that has the shape of `path:line`. Some of it is `host:port`."""
    text = _URL.sub(" ", _plain(text))
    found = [*_LOCATION.finditer(text), *_LINE_FIRST.finditer(text)]
    return [each for match in found for each in _citations(match, match[0], hashes_only=True)]


def source_paths_in(text: str) -> list[str]:
    """Paths of source files that prose names with no line."""
    paths = _BARE_PATH.findall(_LOCATION.sub(" ", _URL.sub(" ", text)))
    # "Node.js/Express.js" is not one.
    return [path for path in paths if SOURCE_FILE.search(path) and not path[0].isupper()]


def commits_in(text: str) -> list[str]:
    text, names = _URL.sub(" ", text), []
    for first in _NAMED_COMMIT.finditer(text):
        found: re.Match[str] | None = first
        while found:
            names.append(found[1])
            found = _NEXT_COMMIT.match(text, found.end())
    return names


def hashes_in(text: str) -> list[str]:
    """What has the shape of a commit's name, whatever the words around it."""
    return _BARE_HASH.findall(_URL.sub(" ", text))


def _listed_paths(text: str) -> Iterator[Citation]:
    """The paths with no line that continue a list of citations."""
    position = 0
    while (found := _NEXT_PATH.match(text, position)) and PROJECT_FILE.search(found[1]):
        yield Citation(found[1], raw=found[1])
        position = found.end()


def _project_locations(text: str) -> list[Citation]:
    return [each for each in locations_in(text) if PROJECT_FILE.search(each.file)]


def _plain(text: str) -> str:
    """Without Markdown links, and with "lines 3 to 5" as a range."""

    def plain(link: re.Match[str]) -> str:
        return link[1] if _LOCATION.search(link[1]) or _URL.match(link[2]) else link[2]

    return _WORDED_RANGE.sub(r"\1-", _LINK.sub(plain, text))


def _citations(found: re.Match[str], raw: str, hashes_only: bool = False) -> Iterator[Citation]:
    commit = found["commit"] or None
    if commit and hashes_only and not (looks_like_hash(commit) or commit.startswith("HEAD")):
        commit = None
    spans = [(found["line"], found["end"]), *re.findall(r"(\d+)(?:-L?(\d+))?", found["more"])]
    for line, end in spans:
        yield Citation(found["file"].strip(), int(line), int(end) if end else None, commit, raw)
