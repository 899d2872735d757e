"""Whether a claim's command shows what it says, and its control does not."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from pathlib import Path

from tallygate.core.errors import EXIT_UNMEASURED
from tallygate.core.sandbox import SandboxUnavailable
from tallygate.core.text import clip, decode
from tallygate.producers.claims.checks.execution import executed_by, executed_by_query
from tallygate.producers.claims.checks.outcome import Outcome
from tallygate.producers.claims.checks.places import Grounding
from tallygate.producers.claims.facts import Observed, Topic
from tallygate.producers.claims.model import TRUE_POSITIVE, Check
from tallygate.producers.claims.reading.citations import SOURCE_FILE
from tallygate.producers.claims.running.commands import NotRun, words_of
from tallygate.producers.claims.running.git import GitQuery
from tallygate.producers.claims.running.own import OwnQuery
from tallygate.producers.claims.running.workspace import Workspace
from tallygate.search.query import Query

_KEPT_OUTPUT = 2000
_SIMILAR = 0.5
_UNRELATED = "does not show a file or commit that the finding cites"
_NO_EXPECT = "ran, but no Expect says what it must print"


@dataclass
class Proof:
    grounding: Grounding
    workspace: Workspace
    allow_exec: bool

    def checks(self) -> Iterator[Check]:
        for command in self.grounding.claim.surplus:
            statement = f"`{clip(command, 120)}` was not run, as only a field's first command is"
            yield Check("statement", "unknown", statement, "command-surplus")
        try:
            yield from self._checks()
        except NotRun as error:
            yield _refusal("reproduce", error)
        except SandboxUnavailable as error:
            yield Check("reproduce", "unknown", str(error), "no-sandbox", gap=True)

    def _checks(self) -> Iterator[Check]:
        claim = self.grounding.claim
        proof = self._run(claim.reproduce)
        fault = self._fault_of_proof(proof)
        yield self._check(
            "reproduce", proof, fault, "ran as stated" if claim.expect else _NO_EXPECT
        )
        if fault:
            return
        dependence = [] if proof.query else list(self._dependence(proof))
        yield from dependence
        if claim.conclusion == TRUE_POSITIVE and all(c.status == "established" for c in dependence):
            cited = list(dict.fromkeys(filter(None, map(self.grounding.place_of, claim.evidence))))
            yield from executed_by_query(cited) if proof.query else executed_by(self._rerun, cited)
        yield from self._control(proof, {})

    def _control(self, proof: Outcome, files: dict[str, bytes]) -> Iterator[Check]:
        """On the same code as that on which the proof showed the effect."""
        claim = self.grounding.claim
        if not (claim.control and claim.expect):
            return
        try:
            self._demand_likeness(proof.words, words_of(claim.control))
            control = self._run(claim.control, files)
        except NotRun as error:
            yield _refusal("control", error)
            return
        fault = self._fault_of_control(control)
        check = self._check("control", control, fault, "ran cleanly without the effect")
        yield replace(check, statement=f"without the guard, {check.statement}") if files else check

    def _rerun(self, files: dict[str, bytes], out: Path) -> Outcome:
        return self._run(self.grounding.claim.reproduce, files, out)

    def _run(
        self, command: str, files: dict[str, bytes] | None = None, out: Path | None = None
    ) -> Outcome:
        words, workspace = words_of(command), self.workspace
        program = posixpath.basename(words[0])
        query: GitQuery | OwnQuery | None = None
        if program == "git":
            run = workspace.git(query := GitQuery.of(words[1:]))
        elif words[0] == "tallygate":
            self._demand_topics(query := OwnQuery.of(words[1:]))
            run = workspace.own(query)
        elif self.allow_exec:
            run = workspace.foreign(words, self._scripts() | (files or {}), out)
        else:
            raise NotRun("needs-consent", f"runs {program}, which needs --allow-exec")
        return Outcome(words, query, run)

    def _scripts(self) -> dict[str, bytes]:
        files, scripts = self.grounding.subject.files, {}
        for name, content in self.grounding.claim.scripts:
            path = posixpath.normpath(name)
            if not re.fullmatch(r"\w[\w.-]{0,200}(?:/\w[\w.-]{0,200})*", path):
                raise NotRun("refused", f"has a script, {name}, that is no plain relative path")
            scripts[path] = content.encode(errors="replace")
            if files.has(path) and decode(files.read(path)).split() != content.split():
                raise NotRun("refused", f"has a script that would replace the project's {path}")
        return scripts

    def _check(
        self, topic: Topic, outcome: Outcome, fault: tuple[str, str] | None, success: str
    ) -> Check:
        output = outcome.output.replace(str(self.workspace.scratch / "checkout"), ".")
        output = output.replace(str(self.grounding.subject.root), ".")
        detail = Observed(exitCode=outcome.run.exit_code)
        if output.strip():
            detail["output"] = clip(output.strip(), _KEPT_OUTPUT)
        if outcome.run.record:
            detail["confinement"] = outcome.run.record
        code, happened = fault or ("", success)
        check = Check(
            topic,
            "refuted" if fault else "established",
            f"the {topic.capitalize()} command {happened}",
            code and f"{topic}-{code}",
            command=getattr(self.grounding.claim, topic),
            detail=detail,
        )
        if isinstance(outcome.query, OwnQuery) and outcome.run.exit_code == EXIT_UNMEASURED:
            return replace(check, status="unknown", gap=True)
        return check

    def _fault_of_proof(self, proof: Outcome) -> tuple[str, str] | None:
        if not proof.clean:
            return "failed", proof.ending
        if proof.query and not (proof.output.strip() and self._concerns_evidence(proof)):
            return "unrelated", _UNRELATED
        for expected in self.grounding.claim.expect:
            if not proof.shows(expected):
                return "unexpected", f"did not print `{clip(expected, 120)}`{proof.printed}"
        return None

    def _fault_of_control(self, control: Outcome) -> tuple[str, str] | None:
        is_search = control.query and control.query.subcommand == "grep"
        if not control.clean and not (is_search and control.run.exit_code == 1):
            return "failed", control.ending
        if control.query and not self._concerns_evidence(control):
            return "unrelated", _UNRELATED
        if all(map(control.shows, self.grounding.claim.expect)):
            return "shows-effect", "shows the effect too, so the input is not its cause"
        return None

    def _demand_topics(self, query: OwnQuery) -> None:
        """A package must be one that the finding names, and a function may be in a cited file."""
        claim = self.grounding.claim
        words = [*claim.statements(), *claim.dependencies]
        for place in self.grounding.places:
            words += place.files.lines(place.file) if query.subcommand == "coverage" else place.text
        for topic in query.topics:
            if not _mentions("\n".join(words).lower(), topic.lower()):
                raise NotRun("unrelated", f"asks about {topic}, which the finding does not mention")

    def _concerns_evidence(self, outcome: Outcome) -> bool:
        query, grounding = outcome.query, self.grounding
        if isinstance(query, OwnQuery) and query.topics:
            return True
        if isinstance(query, OwnQuery) and query.search and self._names_part_of(query.search):
            return True
        shown = "\n".join([*(query.named if isinstance(query, GitQuery) else []), outcome.output])
        commits = [commit[:7] for commit in grounding.commits.values() if commit]
        return any(_shows_path(shown, path) for path in grounding.paths) or any(
            commit in shown for commit in commits
        )

    def _names_part_of(self, search: Query) -> bool:
        """A search that finds nothing shows no file, so it is known by what it asks for."""
        claim, places = self.grounding.claim, self.grounding.places
        said = "\n".join([*claim.statements(), *(line for each in places for line in each.text)])
        pattern = re.sub(r"\\.", " ", search.pattern) if search.regex else search.pattern
        return any(_mentions(said.lower(), word) for word in re.findall(r"\w{3,}", pattern.lower()))

    def _project_files(self, words: list[str]) -> list[str]:
        """The project's files and the report's scripts that a command names."""
        files, scripts = self.grounding.subject.files, dict(self.grounding.claim.scripts)
        names = (posixpath.normpath(word.partition("::")[0]) for word in words)
        return [name for name in names if name in scripts or files.has(name)]

    def _demand_likeness(self, proof: list[str], control: list[str]) -> None:
        if proof == control:
            raise NotRun("identical", "is the same as Reproduce, input and all")
        programs = {next((w for w in words if "=" not in w), "") for words in (proof, control)}
        first, second = (
            next(filter(SOURCE_FILE.search, self._project_files(words)), None)
            for words in (proof, control)
        )
        alike = first == second and first is not None
        if not alike and (first is None) == (second is None):
            ours, theirs = self._text(proof, first), self._text(control, second)
            alike = SequenceMatcher(None, ours, theirs, autojunk=False).ratio() >= _SIMILAR
        if len(programs) > 1 or not alike:
            raise NotRun("unrelated", "is not the same proof as Reproduce with other input")

    def _text(self, words: list[str], script: str | None) -> list[str]:
        """What two proofs are compared by: the words of the script, or else of the command."""
        text = " ".join(words)
        if script:
            given = dict(self.grounding.claim.scripts).get(script)
            text = given or decode(self.grounding.subject.files.read(script))
        return re.findall(r"\w+", text)[:2000]

    def _dependence(self, proof: Outcome) -> Iterator[Check]:
        """A proof that works just as well without the cited code is not about that code."""
        grounding, claim = self.grounding, self.grounding.claim
        named = self._project_files(proof.words)
        sources = [
            path
            for path in grounding.paths
            if SOURCE_FILE.search(path) and grounding.subject.files.has(path)
        ]
        # The proof's own script may be cited too, and nothing runs without that.
        emptied = tuple([path for path in sources if path not in named] or sources)
        if not emptied:
            return
        without = self._run(claim.reproduce, dict.fromkeys(emptied, b""))
        listed = ", ".join(emptied)
        if not (without.clean and all(map(without.shows, claim.expect))):
            yield Check("dependence", "established", f"the proof stops working without {listed}")
            return
        statement = f"the Reproduce command works just as well with {listed} emptied"
        if named:
            yield Check("dependence", "unknown", statement, "proof-independent")
        else:
            yield Check("dependence", "refuted", statement, "reproduce-unrelated")


def _refusal(topic: Topic, error: NotRun) -> Check:
    statement = f"the {topic.capitalize()} command {error}"
    return Check(topic, "refuted", statement, f"{topic}-{error.code}")


def _mentions(text: str, name: str) -> bool:
    return bool(re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-]|\.\w)", text, re.ASCII))


def _shows_path(text: str, path: str) -> bool:
    """`a/` and `b/` are a diff's prefixes. After any other folder it is another file."""
    start = r"(?<![\w./-])(?:[ab.]/)?"
    return bool(re.search(rf"{start}{re.escape(path)}(?![\w/-]|\.\w)", text, re.ASCII))
