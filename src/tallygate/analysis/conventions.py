"""How one language's tests are written and found. A language's `testing.py` fills this in."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar

from tallygate.analysis.dialects import UNLISTED
from tallygate.analysis.language import Language
from tallygate.analysis.syntax import part_of
from tallygate.analysis.terms import Definition, Term


def conventions_of(language: Language | None) -> "Conventions | None":
    """None for a language whose tests are not read."""
    module = language and part_of(language, "testing")
    return module.CONVENTIONS if module else None


class Conventions:
    collected_files: ClassVar[re.Pattern[str]]
    """The paths that its usual runner collects with no configuration."""
    named_by_path: ClassVar[bool] = True
    """Whether a file's name alone shows that it holds tests."""

    # How tests are declared.
    registers_by_call: ClassVar[bool] = False
    """As in `describe("a", () => it("b", ...))`, with promises and chains such as `.to.be.true`."""
    decorators_wrap: ClassVar[bool] = False
    """Whether a decorator is a function that runs the test, and so may catch its failure."""

    marks_by_name: ClassVar[bool] = True
    """Whether any call named like `skip` marks a test, or only what its dialect says does."""
    has_rare_frameworks: ClassVar[bool] = False
    """Whether a test file in which no test is found may well be for a framework that is unknown."""
    shares_tables: ClassVar[bool] = False
    """Whether a test may name a table of another file without importing it."""
    shares_variables: ClassVar[bool] = False
    """Whether a function sees and sets the variables of its caller."""

    # How assertions take their arguments.
    expected_first: ClassVar[bool] = False
    pattern_first: ClassVar[tuple[str, ...]] = ()
    """The kinds of assertion that take what is looked for before where it is looked for."""
    message_first: ClassVar[bool] = False
    error_type_first: ClassVar[bool] = False
    several_expected: ClassVar[bool] = False
    """Whether `contains(a, b)` demands both, or else takes the second for a message."""
    third_is_tolerance: ClassVar[bool] = False
    whole_tolerance_is_digits: ClassVar[bool] = False

    # What counts as an assertion.
    exact_booleans: ClassVar[bool] = False
    """Whether "is true" rejects other truthy values."""
    zero_is_false: ClassVar[bool] = False
    """Whether `!x` says just what `x == 0` and `x == NULL` do."""
    equals_only_answers: ClassVar[bool] = False
    """Whether every object has an `equals` method, which asserts nothing."""
    verifies_mocks: ClassVar[bool] = False
    reports_to_handle: ClassVar[bool] = False
    """Whether a test fails by calling an object that it is given, as in `t.Errorf(...)`."""
    unwrap_asserts: ClassVar[bool] = False
    any_throw_fails: ClassVar[bool] = False
    """Whether a test that throws an ordinary error means to fail."""
    harmless_catches: ClassVar[frozenset[str]] = frozenset()
    """Broad types of error that do not include a failed assertion."""

    def reads(self, path: str) -> bool:
        """Whether to look for tests and helpers in a file that is test code."""
        return True

    def is_support(self, path: str) -> bool:
        """Whether it is there for the tests of other files."""
        return not self.collected_files.search(path)

    def listed_tests(self, module: Term) -> Iterator[Term]:
        """The names of the tests that a file hands to a runner, wherever they are defined."""
        return iter(())

    def is_test(self, function: Definition, annotated: bool) -> bool:
        """`annotated` says whether it has an annotation that is known to mark a test."""
        return annotated

    def needs_no_assertion(self, name: str) -> bool:
        """Whether its runner checks this test in another way."""
        return False

    def why_test_is_hidden(self, function: Definition) -> str:
        """Why the runner passes over a function that looks like a test, if it does."""
        return "it is private or static" if "private" in function.modifiers else ""

    def why_class_is_hidden(self, declared: Definition, *, inner: bool) -> str:
        is_closed = {"abstract", "private"} & set(declared.modifiers)
        return "its class is abstract or private" if is_closed else ""

    def shipped(self, path: str, module: Term) -> list[Term]:
        """The production code of a file that also holds tests. None of it is a test's helper."""
        return []

    def owner_of(self, function: Definition) -> tuple[str, ...] | None:
        """The type that a function belongs to, where it is not declared inside that type."""
        return None

    def skips_of_file(self, path: str, lines: Sequence[str]) -> Iterator[tuple[int, Term | None]]:
        """What keeps the whole file from running: a line, and a condition unless it is always."""
        return iter(())

    def is_handle(self, term: Term) -> bool:
        """Whether this is the object to which a test reports, such as Go's `t`."""
        return False

    def is_stray_handle(self, term: Term) -> bool:
        """Whether this is such an object that the test made itself, which no runner reads."""
        return False

    def stems_defining(self, name: str) -> list[str]:
        """The stems of the files that are named after an annotation which they define."""
        return []

    def stems_near(
        self, path: str, module: Term, imports: Mapping[str, str], used: list[str]
    ) -> list[str]:
        """The stems of the files that may define a dotted name, such as a helper's."""
        if imported := imports.get(used[0]):
            return [module_stem(imported), used[0]]
        return inherited_stems(module, imports) if used[0] in ("self", "this") else []

    def stems_of(self, path: str) -> list[str]:
        """The stems under which `stems_near` finds this file."""
        return [re.sub(r"(/(__init__|index|mod))?\.\w+$", "", path).rpartition("/")[2]]


class ClassConventions(Conventions):
    """For languages in which tests are annotated methods, and a file is named after its class."""

    expected_first = third_is_tolerance = equals_only_answers = verifies_mocks = True

    def stems_defining(self, name: str) -> list[str]:
        return [name, f"{name}Attribute"]

    def stems_near(
        self, path: str, module: Term, imports: Mapping[str, str], used: list[str]
    ) -> list[str]:
        if (used[0] in imports and imports[used[0]]) or used[0] == "this":
            return super().stems_near(path, module, imports, used)
        return used[-2:-1] or inherited_stems(module, imports)


class DialectConventions(Conventions):
    """For languages whose dialect says what is a test, and whose helpers need no import."""

    marks_by_name = False
    several_expected = has_rare_frameworks = shares_tables = True

    def why_test_is_hidden(self, function: Definition) -> str:
        if UNLISTED in function.modifiers:
            return "nothing hands it to the runner"
        return "it is private" if "private" in function.modifiers else ""

    def stems_near(
        self, path: str, module: Term, imports: Mapping[str, str], used: list[str]
    ) -> list[str]:
        if used[1:] and used[0] not in ("self", "this"):
            return used[-2:-1]
        return [*inherited_stems(module, imports), "/"]

    def stems_of(self, path: str) -> list[str]:
        return [*super().stems_of(path), *(("/",) if self.is_support(path) else ())]


def module_stem(module: str) -> str:
    """`helpers`, of `tests.helpers` or `../helpers.js`."""
    return re.split(r"[./]", re.sub(r"\.[cm]?[jt]sx?$", "", module))[-1]


def inherited_stems(module: Term, imports: Mapping[str, str]) -> list[str]:
    """Of the classes whose members a file's own classes can use by their bare names."""
    static = [each.text for each in module.kids if each.op == "static_import" and each.text]
    classes = (each for each in module.kids if isinstance(each, Definition))
    bases = [base.last_name for each in classes for base in each.bases]
    return [*static, *(imports.get(base, base).split(".")[-1] for base in bases)]
