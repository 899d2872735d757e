"""The facts of `runs`: what the project's tests did on each side of a change, and crossed.

With no `RUN` fact whose side is `head`, the tests were not run or could not be. A test is named
as its runner reports it; `runner.identity.TestId.is_reported_as` connects that to its source.
"""

from typing import Literal, NotRequired, TypedDict

from tallygate.core.facts import Kind

Side = Literal["base", "head", "base-tests-on-head", "head-tests-on-base"]
Outcome = Literal["passed", "failed", "skipped", "unloadable", "fault"]
Happening = Literal[
    "newly-fails",
    "failed-before",
    "flaky",
    "turned-green",
    "skipped",
    # It is still in the source, and the runner no longer reports it.
    "stopped",
    "removed",
    # It is new, and no runner reports it.
    "not-collected",
    # The command fails, and no failing test accounts for that.
    "command-broke",
]


class Totals(TypedDict):
    """One run. A crossed one may be narrowed to the files of tests that changed."""

    side: Side
    command: str
    source: Literal["caller", "policy", "detected"]
    exitCode: int
    # False if the command gave only an exit code. The counts are then 0.
    perTest: bool
    passed: int
    failed: int
    skipped: int
    # Of `a && b`, the steps that failed.
    failedSteps: list[str]
    sandbox: str
    # Only for the head. A flaky test counts as passed.
    tests: NotRequired[dict[str, Outcome]]


class Compared(TypedDict):
    """Tests of one file to which the same thing happened between the base and the head."""

    happening: Happening
    tests: list[str]
    # What the first of them said when it failed.
    message: NotRequired[str]
    # Of tests that are removed: what they do on the head's code, and whether others succeed them.
    onHeadCode: NotRequired[Literal["pass", "fail", "lack-their-code", "unknown"]]
    replaced: NotRequired[bool]
    # Of tests that turned green: whether their own edit is enough, and the code's is not.
    byOwnEdit: NotRequired[bool]
    # Of tests that are not collected: why this command may never have been meant to run them.
    apart: NotRequired[str]


class Behaviour(TypedDict):
    """A test that passed on the base, and that fails, as it was, on the head's code."""

    test: str
    cases: int
    message: str
    # What the change did with the test. `kept` means that it fails on the head as well.
    fate: Literal["edited", "removed", "skipped", "kept"]
    # Whether it failed for want of a name or a file, and so before it could check anything.
    lacksCode: bool
    # The lines of the test that the change replaces, and those that it writes.
    old: list[tuple[int, str]]
    new: list[tuple[int, str]]
    # The security fix that brought the test, as its id and subject.
    securityFix: NotRequired[str]


class Detection(TypedDict):
    """What the tests that pass on the head do on the base's code."""

    # The tests that the head runs and the base did not, and how many of the base's are gone.
    new: list[str]
    gone: int
    # New or not, those that fail on the base's code, or cannot be built or loaded there.
    detecting: list[str]
    # The new tests that pass there too, and those that are skipped or gave no result.
    indifferent: list[str]
    undecided: list[str]
    codeChanged: bool


class Said(TypedDict):
    """What the change's commit messages say that bears on its tests."""

    # The subject that says that code is fixed, or "".
    fix: str
    # Whether the author says that tests, or their data, were themselves corrected.
    mentionsTests: bool


class Difference(TypedDict):
    """A test of the base with one literal altered, and what it found on each side."""

    test: str
    file: str
    line: int
    became: str
    base: str
    head: str


class Inputs(TypedDict):
    """The two sides on inputs that no test has. Given if the author says that they are alike."""

    tried: int
    # The first few.
    differences: list[Difference]


class Canary(TypedDict):
    """A test that was made to fail on purpose."""

    kind: Literal["planted", "altered", "at-assertions", "exit-code"]
    test: str
    noticed: bool
    # The line as it is, and as it was run.
    was: str
    became: str


class AddedLine(TypedDict):
    number: int
    text: str


class Lines(TypedDict):
    """The statements of one changed file, each by its first line."""

    loaded: bool
    # Of the statements that the change adds or edits.
    executed: list[int]
    missed: list[int]
    # Of the other statements in the functions that it touches.
    othersExecuted: list[int]
    othersMissed: list[int]
    # Tests or files of tests, and for each executed line the positions in that list of those
    # that reach it. A line is left out where the runner does not tell.
    tests: list[str]
    reachedBy: dict[str, list[int]]
    # The first of the lines that the change adds, for the reports to mark.
    added: list[AddedLine]


class FileCoverage(TypedDict):
    """All the statements of a file that the tests load. Given if the author states a figure."""

    executed: int
    missed: int


class Dependencies(TypedDict):
    """Files that say what to install, which the change edits. Both sides ran with one set."""

    files: list[str]
    installedFor: Literal["base", "head", "neither"]


RUN = Kind("test_run", Totals)
COMPARED = Kind("test_outcome", Compared)
BEHAVIOUR = Kind("behaviour_changed", Behaviour)
DETECTION = Kind("detection", Detection)
SAID = Kind("stated_purpose", Said)
VARIED = Kind("varied_inputs", Inputs)
CANARY = Kind("canary", Canary)
LINES = Kind("line_coverage", Lines)
FILE_COVERAGE = Kind("file_coverage", FileCoverage)
DEPENDENCIES = Kind("dependencies_changed", Dependencies)
