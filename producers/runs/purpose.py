"""Whether a change says that it fixes the code, corrects a test, or alters no behaviour."""

import re

from tallygate.analysis.roles import is_code, presumed_role
from tallygate.core.change import Change
from tallygate.core.git import Commit
from tallygate.core.text import from_git
from tallygate.producers.account.facts import Topic
from tallygate.producers.account.reading import statements_in
from tallygate.producers.account.sources import Account
from tallygate.producers.runs.crossing import Crossing
from tallygate.producers.runs.facts import Said

_FIX = re.compile(
    r"(?:^|[:;,] *|\band |^\[[^\]]*\] *)(?:(?:bug|hot) ?)?(?:fix|repair)(?:e[sd]|s|ed)?\b"
    r"|^(?:correct|prevent|resolve|stop)s? |\bregression test",
    re.I,
)
# A fix may bring tests, and is not therefore about them.
_BRINGS_TESTS = re.compile(
    r"(?:\b(?:with|and|plus|add(?:s|ed|ing)?)\b|\+) (?:\w+ ){0,3}tests?\b.*|regression tests?", re.I
)
_OF_TESTS = re.compile(
    r"\b(?:tests?|testing|fixtures?|snapshots?|golden|expect\w*|assert\w*|flak\w+|mocks?"
    r"|coverage|pytest|jest|vitest|test_\w+)\b",
    re.I,
)
# To get a test to pass is not to say that it was wrong.
_GETS_TO_PASS = re.compile(r"\b(?:mak|get|got|made|turn)\w* .{0,80}?\b(?:pass\w*|green)\b", re.I)
# No test on one machine can be expected to tell such a fix from its absence.
_UNTESTABLE = re.compile(
    r"\b(?:typos?|spelling|docs?|documentation|docstrings?|comments?|readme|changelog|lint\w*|ci"
    r"|formatting|style|types?|typing|annotations?|hints?|mypy|pyright|build|packaging|deps"
    r"|dependenc\w+|warnings?|deprecat\w+|windows|macos|darwin|bsd|pypy|python ?3\.\d+|node ?\d+"
    r"|bun|deno|perf\w*|slow\w*|memory|leaks?|races?|deadlocks?|review|merge|conflicts?)\b",
    re.I,
)


def says_fix(subject: str) -> bool:
    rest = _BRINGS_TESTS.sub("", subject)
    is_about_else = _OF_TESTS.search(rest) or _UNTESTABLE.search(rest)
    # "Add a regression test" alone claims no fix.
    only_adds = re.match(r"\W*(?:tests?\W+)?add", subject, re.I) and not _FIX.search(rest)
    return bool(_FIX.search(subject)) and not is_about_else and not only_adds


def topics_of(accounts: list[Account]) -> set[Topic]:
    """What the accounts of the whole change speak of. Some of it calls for a run of its own."""
    commits = [each for each in accounts if each.commit]
    whole = [each for each in accounts if not (each.commit and commits[1:])]
    said = (s for each in whole for s in statements_in(each.text, is_commit=bool(each.commit)))
    return {each.topic for each in said if (each.topic, each.scope) != ("coverage", "changed")}


def _is_in_base(change: Change, commit: Commit) -> bool:
    """A merge may bring a fix that the base has too, as after a cherry-pick."""
    if commit.id == change.head or len(change.repo.commit(change.head).parents) < 2:
        return False
    if not commit.parents or commit.id in change.repo.shallow:
        return False
    own, found = Change.of_commit(change.repo, commit.id), []
    for file in (f for f in own.files if is_code(f.path) and presumed_role(f.path) == "source"):
        rows = own.new_bytes(file).split(b"\n")
        known = set((change.before.get(file.path) or b"").split(b"\n"))
        found += [rows[line - 1] in known for hunk in own.hunks(file) for line in hunk.added]
    return bool(found) and all(found)


def said_by(change: Change, crossing: Crossing, accounts: list[Account]) -> Said:
    """Of several commits, a fix counts if it brings tests: the rest may mend the change itself."""
    repo = change.repo

    def listed(*paths: str) -> list[str]:
        return from_git(
            repo.git("--literal-pathspecs", "rev-list", *change.span, "--", *paths)
        ).split()

    commits = [each for each in map(repo.commit, listed()) if not each.is_scratch]
    own = [each for each in commits if len(each.parents) < 2]
    with_tests = listed(*list(crossing.head_tests)[:200]) if own[1:] else [each.id for each in own]
    speaking = [each for each in commits if each.id in with_tests or each.id == change.head]
    if own[1:] and len(commits[0].parents) < 2:
        speaking = [each for each in own if each.id in with_tests or each is own[-1]]
    fixes = (c.subject for c in speaking if says_fix(c.subject) and not _is_in_base(change, c))
    # Work that is not committed has said nothing yet.
    texts = (_GETS_TO_PASS.sub("", _BRINGS_TESTS.sub("", each.text)) for each in accounts)
    mentions = not commits or any(map(_OF_TESTS.search, texts))
    return {"fix": next(fixes, ""), "mentionsTests": mentions}
