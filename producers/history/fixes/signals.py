"""The signs in a commit that it is a security fix. Each names the terms that raised it."""

import re
from collections.abc import Iterable, Iterator

from tallygate.core.git import Commit
from tallygate.core.regexes import lazy_regex
from tallygate.producers.history.fixes import words as vocabulary
from tallygate.producers.history.fixes.patch import FilePatch, Patch
from tallygate.producers.history.fixes.words import prose, terms, words
from tallygate.producers.history.lines.shapes import UNSAFE, is_substantive

Signals = dict[str, list[str]]

# Past these a commit is about many things, and a word somewhere in it says little.
_MOST_LINES, _MOST_FILES = 150, 15
_MOST_NOTE_LINES = 25
FEW_COMMITS = 4
_LONGEST_TEXT, _LONG_BODY, _LONGEST_OPENING = 20_000, 700, 400
_REPEATS = lazy_regex(r"(?:\\[sSwWd]|\[\^[^]]{1,40}\]|\(\.|\w-\w[^]\s]{0,20}\])[*+]")
_SECURITY_NOTE = lazy_regex(r"(?i)\W{0,6}security(?:[:*\]]|\s*$)")
_SECURITY_TAG = lazy_regex(r"(?i)security:|\[security\]")
_RELEASE = lazy_regex(r"(?i)^\W*(?:chore\S*: )?(?:release v?\d|v?\d+\.\d+\S* release)")
_MERGE_TARGET = lazy_regex(r"(?m) into \S+$")


def _named(text: str) -> list[str]:
    text = text[:_LONGEST_TEXT]
    return terms(vocabulary.ADVISORY, text) + terms(vocabulary.VULNERABILITY, prose(text))


def _raised(candidates: Iterable[tuple[str, list[str]]]) -> Signals:
    return {name: found for name, found in candidates if found}


def _own_words(commit: Commit) -> tuple[str, str]:
    """The subject and body, with a pull request's title as part of the subject."""
    if vocabulary.DEPENDENCY_UPDATE.search(commit.subject):
        return "", ""
    subject, _, body = commit.message.strip()[:_LONGEST_TEXT].partition("\n")
    body = vocabulary.without_template(body)
    if subject.startswith("Merge "):
        title, _, body = body.strip().partition("\n")
        subject = f"{_MERGE_TARGET.sub('', subject)}\n{title}"
    return subject, body


def speaks(commit: Commit) -> bool:
    return bool(_named(commit.message) or vocabulary.SECURITY.search(commit.subject.lower()))


def _is_component(subject: str, patch: Patch) -> bool:
    """Whether `security:` before a subject only names the file or folder that it edits."""
    if not _SECURITY_TAG.match(subject) or patch.is_sweeping:
        return False
    return any("security" in re.split(r"[/.]", path.lower()) for path in patch.sources)


def harm(text: str) -> list[str]:
    """The first and last word of each phrase, since those between may be anything."""
    phrases = (each.split() for each in terms(vocabulary.HARM, prose(text)))
    return [" ".join(each if len(each) < 4 else [each[0], "…", each[-1]]) for each in phrases]


def wording(
    commit: Commit, merges: list[tuple[Commit, int]], brought: list[Commit], patch: Patch
) -> Signals:
    """From the message, the merges that brought the commit in, and the changelog.

    The messages of the commits that a merge `brought` count as its body.
    """
    subject, body = _own_words(commit)
    # The import of a whole project mends nothing, whatever it says.
    if not commit.parents and not patch.is_focused:
        return {}
    body = "\n".join([body, *(part for each in brought for part in _own_words(each))])
    headline = prose(subject)
    merged = [(*_own_words(merge), size) for merge, size in merges]
    routine = terms(vocabulary.ROUTINE, subject.lower())
    # A merge of many commits speaks for each of them only if it is an advisory's own. One of a
    # few does not speak for a chore or a large commit that came along.
    in_batch = [term for title, text, _ in merged for term in _named(f"{title}\n{text}")]
    # Reading the patch is costly, and decides nothing unless a merge names a vulnerability.
    is_aside = bool(in_batch) and (bool(routine) or not patch.is_focused)
    close = [
        f"{title}\n{text}"
        for title, text, size in merged
        if size <= (1 if is_aside else FEW_COMMITS) or vocabulary.ADVISORY.search(title)
    ]
    titles = prose("\n".join(title for title, _, size in merged if size <= FEW_COMMITS))
    in_merge = _named("\n".join(close)) if in_batch and patch.has_source else []
    notes = "\n".join(_notes(patch)) if patch.has_source and subject else ""
    # A large feature, refactoring or release mentions a vulnerability as one thing among many.
    in_body, in_notes = (_named(body) if patch.has_source else []), _named(notes)
    in_passing = (in_body or in_notes) and vocabulary.BULK.search(subject) and not patch.is_focused
    # So does a long account of much work, unless it opens with that or names an advisory.
    opening = body.strip().partition("\n\n")[0][:_LONGEST_OPENING]
    is_buried = in_body and len(body) > _LONG_BODY and not _named(opening)
    if is_buried and not vocabulary.ADVISORY.search(body) and not patch.is_focused:
        in_body = []
    # A release's notes are about the commits before it.
    in_notes = [] if _RELEASE.search(subject) else in_notes
    security = terms(vocabulary.SECURITY, subject.lower())
    if security == ["security"] and _is_component(subject, patch):
        security = []
    told = prose(f"{body}\n{notes}")
    return _raised(
        [
            ("subject-names-vulnerability", _named(subject) or ([] if routine else security)),
            ("body-names-vulnerability", [] if in_passing else in_body),
            ("merge-names-vulnerability", in_merge),
            ("merged-with-security-work", [] if in_merge else list(dict.fromkeys(in_batch))),
            ("changelog-names-vulnerability", [] if in_passing else in_notes),
            ("threat-in-subject", terms(vocabulary.THREAT, f"{headline}\n{titles}")),
            ("threat-in-description", terms(vocabulary.THREAT, told)),
            ("defence-in-subject", terms(vocabulary.DEFENCE, f"{headline}\n{titles}")),
            ("defence-in-description", terms(vocabulary.DEFENCE, told)),
            ("sensitive-subject", terms(vocabulary.SENSITIVE, f"{headline}\n{titles}")),
            ("failure-in-subject", terms(vocabulary.FAILURE, f"{headline}\n{titles}")),
            ("harm-in-message", harm(f"{subject}\n{opening}")),
            ("routine-subject", routine),
            ("mundane-subject", terms(vocabulary.MUNDANE, headline)),
        ]
    )


def _notes(patch: Patch) -> Iterator[str]:
    """A release lists the fixes of other commits, so long additions are left out."""
    changelogs = patch.changelogs
    for file in changelogs if len(changelogs) <= 4 else ():
        if sum(len(hunk.added) for hunk in file.hunks) <= _MOST_NOTE_LINES:
            yield from file.written.values()
            is_marked = any(map(_SECURITY_NOTE.match, file.written.values()))
            if is_marked or re.search(r"[./]security\b", file.path):
                yield "security fix"


def _rewritten_patterns(sources: list[FilePatch]) -> list[str]:
    """Files in which a regular expression that repeats is replaced: the usual cure for ReDoS."""
    return [
        file.path
        for file in sources
        if all(any(map(_REPEATS.search, side.values())) for side in (file.removed, file.added))
    ]


def content(patch: Patch) -> Signals:
    """From the code and the tests."""
    if not patch.adds_at_most(_MOST_LINES, _MOST_FILES):
        return {"large": ["many lines or files"]}
    sources = list(patch.sources.values())
    if not any(file.added or file.removed for file in sources):
        return {"no-code": ["no source line changes"]}
    shapes = {shape for file in sources for each in file.shapes.values() for shape in each}
    lines = (line for file in sources for line in file.written.values())
    written = "\n".join(line for line in lines if is_substantive(line))[:_LONGEST_TEXT]
    added = words("\n".join(line for file in sources for line in file.added.values()))
    removed = words("\n".join(line for file in sources for line in file.removed.values()))
    tests = list(patch.of_role("test"))[:_MOST_FILES]
    tested = "\n".join(line for file in tests for line in file.written.values())[:_LONGEST_TEXT]
    unsafe = set(terms(UNSAFE, removed[:_LONGEST_TEXT])) - set(terms(UNSAFE, added))
    return _raised(
        [
            ("threat-in-code", _named(written) + terms(vocabulary.THREAT, prose(written))),
            ("attack-in-test", _named(tested) + terms(vocabulary.PAYLOAD, tested)),
            ("adds-test", [file.path for file in tests if file.written][:1]),
            ("adds-guard", sorted(shapes & {"guard"})),
            ("adds-bound", sorted(shapes & {"bound"})),
            ("adds-check", sorted(shapes & {"access-check", "constant-time"})),
            ("adds-escape", sorted(shapes & {"escape", "injection-escape", "hardening"})),
            ("drops-unsafe-call", sorted(unsafe)),
            ("rewrites-pattern", _rewritten_patterns(sources)),
            ("tiny", ["few lines"] if patch.adds_at_most(10, 2) else []),
        ]
    )
