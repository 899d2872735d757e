"""The signals of a commit, in the words that a finding shows."""

from collections.abc import Iterable

_PHRASES = {
    "advisory": "named by {}",
    "subject-names-vulnerability": "its subject names {}",
    "body-names-vulnerability": "its message names {}",
    "merge-names-vulnerability": "its merge names {}",
    "changelog-names-vulnerability": "the project's notes name {}",
    "merged-with-security-work": "merged with work on {}",
    "threat-in-subject": "its subject says {}",
    "defence-in-subject": "its subject says {}",
    "failure-in-subject": "its subject says {}",
    "sensitive-subject": "its subject says {}",
    "threat-in-description": "its description says {}",
    "defence-in-description": "its description says {}",
    "harm-in-message": "its description says {}",
    "threat-in-code": "its code says {}",
    "attack-in-test": "its tests try {}",
    "adds-test": "it adds a test",
    "adds-guard": "it adds a guard",
    "adds-bound": "it adds a bound",
    "adds-check": "it adds a check of access or of a secret",
    "adds-escape": "it adds escaping or hardening",
    "drops-unsafe-call": "it drops {}",
    "rewrites-pattern": "it rewrites a pattern that repeats",
    "tiny": "it is a few lines",
    "shape-of-line": "the line has the form of {}",
    "comment": "a comment says {}",
    "protects": "kind of check: {}",
}
# These count against a commit, so they are no reason for a finding.
_AGAINST = ("routine-subject", "mundane-subject", "large", "no-code")


def told(signals: Iterable[str]) -> str:
    """A signal is a name, a colon and the terms that raised it."""
    terms: dict[str, dict[str, None]] = {}
    for signal in signals:
        name, _, found = signal.partition(": ")
        if name not in _AGAINST:
            phrase = _PHRASES.get(name, signal.replace("{", "{{").replace("}", "}}"))
            terms.setdefault(phrase, {}).update(dict.fromkeys(found.split(", ")))
    return "; ".join(phrase.format(", ".join(found)) for phrase, found in terms.items())
