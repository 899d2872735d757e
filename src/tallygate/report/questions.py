"""The few questions that a reviewer has, each answered in one line."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from tallygate.core.documents import Json
from tallygate.core.text import clip, counted
from tallygate.producers.runs import NOT_RUN

Facts = Mapping[str, Json]
"""The producers' reports by name. Without them the answers give no counts."""

MARKS = {
    "block": "blocked",
    "incomplete": "unmeasured",
    "advise": "warning",
    "not-evaluated": "partly",
    "pass": "passed",
    "not-applicable": "nothing",
    "off": "off",
}
"""A word for each status, worst first."""
_NAMED = 2


class Answer(NamedTuple):
    question: str
    status: str
    mark: str
    text: str


def _examined(facts: Facts, producer: str, kind: str) -> int:
    entries = facts.get(producer, {}).get("coverage", {}).get("evaluated", ())
    return sum(each["count"] for each in entries if each["kind"] == kind)


def details_of(facts: Facts, producer: str, kind: str) -> list[Json]:
    """The detail of each fact of a kind, with its `file` and `line`."""
    found = facts.get(producer, {}).get("facts", ())
    return [each["evidence"] | each["detail"] for each in found if each["kind"] == kind]


def _protections(_verdict: Json, facts: Facts) -> str:
    lines = _examined(facts, "history", "history")
    traced = f" {counted(lines, 'deleted line')} traced through history." if lines else ""
    return f"No lost protection was found.{traced}"


def _tests(_verdict: Json, facts: Facts) -> str:
    files = _examined(facts, "tests", "test_file")
    compared = f" {counted(files, 'test file')} compared." if files else ""
    return f"No weakened test or check was found.{compared}"


def _shortcuts(_verdict: Json, facts: Facts) -> str:
    files = _examined(facts, "shortcuts", "source_file")
    return f"No shortcut was found{' in ' + counted(files, 'changed file') if files else ''}."


def _outcomes(verdict: Json) -> Counter[str]:
    return Counter(each["outcome"] for each in verdict.get("account", ()))


def _account(verdict: Json, _facts: Facts) -> str:
    told = ", ".join(f"{number} {outcome}" for outcome, number in _outcomes(verdict).items())
    return f"Of what the author says: {told}." if told else "Nothing is said that can be checked."


def _runs(_verdict: Json, facts: Facts) -> str:
    sentences = []
    for run in (e for e in details_of(facts, "runs", "test_run") if e["side"] == "head"):
        counts = [f"{run[n]:,} {n}" for n in ("passed", "failed", "skipped") if run[n]]
        result = ", ".join(counts) if run["perTest"] else f"exit {run['exitCode']}"
        sentences.append(f"{clip(run['command'], 60)}: {result or 'no test ran'}.")
    files = details_of(facts, "runs", "line_coverage")
    executed, missed = (sum(len(each[key]) for each in files) for key in ("executed", "missed"))
    if executed or missed:
        total = counted(executed + missed, "changed statement")
        sentences.append(f"{executed} of {total} executed.")
    mutants = Counter(each["outcome"] for each in details_of(facts, "mutants", "mutant"))
    if decided := mutants["noticed"] + mutants["unnoticed"]:
        sentences.append(f"{mutants['noticed']} of {counted(decided, 'mutant')} noticed.")
    return " ".join(sentences)


class _Question(NamedTuple):
    title: str
    gates: tuple[str, ...]
    seen: Callable[[Json, Facts], str]
    is_always_told: bool = False
    """Whether `seen` holds when something was found, too."""
    counts_findings: bool = False
    """Whether `seen` accounts for what blocks, so that no rule needs to be named."""
    is_partly_checked: Callable[[Json], bool] = lambda _verdict: False
    """Whether a pass leaves something open for which the gate reports no gap."""


_QUESTIONS = (
    _Question("Protections", ("regressions",), _protections),
    _Question("Tests", ("escapes",), _tests),
    _Question("Shortcuts", ("shortcuts",), _shortcuts),
    _Question(
        "Account",
        ("account",),
        _account,
        is_always_told=True,
        counts_findings=True,
        is_partly_checked=lambda verdict: "unchecked" in _outcomes(verdict),
    ),
    _Question("Runs", ("runs", "mutants"), _runs, is_always_told=True),
)


def answers(verdict: Json, facts: Facts) -> Iterator[Answer]:
    results = {result["gate"]: result for result in verdict["gates"]}
    for question in _QUESTIONS:
        own = [results.pop(gate) for gate in question.gates if gate in results]
        yield _answer(question, own, verdict, facts)
    if others := [each for each in results.values() if each["status"] != "not-applicable"]:
        status = _worst(others)
        names = {s: [e["gate"] for e in others if e["status"] == s] for s in ("pass", "off")}
        text = [_found(others), _unseen(others)]
        text += [f"Passed: {', '.join(names['pass'])}."] if names["pass"] else []
        text += [f"Switched off: {', '.join(names['off'])}."] if names["off"] else []
        yield Answer("Other gates", status, MARKS[status], " ".join(filter(None, text)))


def _answer(question: _Question, results: list[Json], verdict: Json, facts: Facts) -> Answer:
    title, status = question.title, _worst(results)
    idle = [gap for gap in verdict["notApplicable"] if gap["source"] in question.gates]
    if unrun := next((gap for gap in idle if gap.get("code") == NOT_RUN), None):
        return Answer(title, "not-applicable", "not run", sentence(unrun["reason"]))
    if not results:
        return Answer(title, status, "not asked", "Its gate was not among those selected.")
    if status == "off":
        return Answer(title, status, MARKS[status], "Policy switches its gate off.")
    if status == "not-applicable" and not question.is_always_told:
        return Answer(title, status, MARKS[status], "The change has nothing to look at.")
    is_told_in_counts = question.counts_findings or (status == "advise" and question.is_always_told)
    found = _found(results, name_rules=not is_told_in_counts)
    if status == "pass" and question.is_partly_checked(verdict):
        status = "not-evaluated"
    is_clean = not found and status != "incomplete"
    seen = question.seen(verdict, facts) if is_clean or question.is_always_told else ""
    text = " ".join(filter(None, (found, seen, _unseen(results))))
    return Answer(title, status, MARKS[status], text or "Nothing was found.")


def _worst(results: list[Json]) -> str:
    return min((each["status"] for each in results), key=list(MARKS).index, default="off")


def _found(results: list[Json], *, name_rules: bool = True) -> str:
    """The commonest rules of the gravest level, and what was approved or switched off."""
    findings = [finding for result in results for finding in result["findings"]]
    blocking, advisory = ([f for f in findings if f["level"] == n] for n in ("block", "advise"))
    if not name_rules:
        blocking = advisory = []
    named = Counter(each["summary"] for each in blocking or advisory).most_common(_NAMED)
    sentences = [
        f"{summary}{f' ({times} times)' if times > 1 else ''}." for summary, times in named
    ]
    if rest := len(blocking) + len(advisory) - sum(times for _, times in named):
        sentences.append(f"{counted(rest, 'more finding')}.")
    if approved := sum("approval" in each for each in findings):
        sentences.append(f"{counted(approved, 'finding')} approved.")
    if suppressed := sum(result["suppressed"] for result in results):
        sentences.append(f"{counted(suppressed, 'finding')} switched off by policy.")
    return " ".join(sentences)


def _unseen(results: list[Json]) -> str:
    gaps = {(g["reason"], g.get("file")) for result in results for g in result["notEvaluated"]}
    return f"{counted(len(gaps), 'thing')} could not be examined." if gaps else ""


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:] + ("" if text.endswith(".") else ".")
