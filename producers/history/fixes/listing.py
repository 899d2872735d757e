"""The security fixes in a whole history, for a person to review."""

from collections.abc import Iterator
from contextlib import suppress

from tallygate.core.change import Change
from tallygate.core.documents import Json
from tallygate.core.errors import MissingObjects
from tallygate.core.git import Repo
from tallygate.core.policy import Policy
from tallygate.core.producer import Context
from tallygate.producers.history.blame.objects import Objects, without_hash_checks
from tallygate.producers.history.fixes.classify import Classifier, CommitAnalysis
from tallygate.producers.history.fixes.declared import records_for
from tallygate.producers.history.index import Index

# Git searches all messages for these. It is only a filter, and the classifier decides.
_CUES = (
    "secur|vulner|exploit|attack|malicious|untrusted|crafted|cve-|ghsa-|cwe-|from fork|xss|srf|xxe"
    "|redos|denial|inject|travers|overflow|bypass|sanit|escap|pollution|smuggl|spoof|harden|leak"
)
MOST_CANDIDATES = 500


def fixes_at(repo: Repo, tip: str, policy: Policy, latest: int) -> list[Json]:
    """Each with its subject and why it counts. The policy's own lists of commits are applied."""
    records = records_for(Context(Change(repo, tip, tip, tip), policy, {"advisories": None}))
    objects = Objects(repo, Index.shared(repo))
    denied = policy.setting("regressions", "not_fixes", ())
    with without_hash_checks():
        found: list[Json] = [
            {
                "commit": each.commit.id,
                "subject": each.commit.subject,
                "grounds": each.classification.grounds,
                "signals": list(each.classification.signals),
            }
            for each in _recognised(Classifier(objects, [tip], records, None, denied), tip, latest)
        ]
    objects.index.save()
    return found


def _recognised(classifier: Classifier, tip: str, latest: int) -> Iterator[CommitAnalysis]:
    """Newest first, among the `latest` commits, those that are named as fixes by their id, and
    the newest of those whose message has a cue."""
    repo, notes = classifier.objects.repo, classifier.notes
    searches = [(f"-{latest}",), (f"-{MOST_CANDIDATES}", "-E", "-i", f"--grep={_CUES}")]
    found = {c for each in searches for c in repo.git("rev-list", *each, tip).decode().split()}
    named = tuple(each for each in (notes.named if notes else ()) if not each.startswith("#"))
    if requests := [each for each in (notes.named if notes else ()) if each.startswith("#")]:
        naming = f"--grep=({'|'.join(requests[:MOST_CANDIDATES])})([^0-9]|$)"
        found.update(repo.git("rev-list", "-E", naming, tip).decode().split())
    found.update(classifier.named.commits)
    parents = classifier.objects.ancestry([tip])
    for merge in [each for each in found if len(parents.get(each, ())) > 1]:
        found.update(classifier.merges.brought(merge))
    for commit in repo.git("rev-list", tip).decode().split():
        if (commit in found or commit.startswith(named)) and commit not in repo.shallow:
            with suppress(MissingObjects):
                study = classifier.study(commit)
                # The lines of a merge are those of the commits that it brought.
                is_own = len(study.commit.parents) == 1
                if is_own and study.classification.name == "security" and study.patch.has_source:
                    yield study
