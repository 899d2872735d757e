"""Which functions and classes a runner collects, beyond what the language's conventions say."""

from tallygate.analysis.dialects import TITLED
from tallygate.analysis.terms import Definition, callees, names
from tallygate.producers.tests.suites.chains import VOCABULARY
from tallygate.producers.tests.suites.model import Suite
from tallygate.producers.tests.tables import words


def is_test(suite: Suite, function: Definition, annotations: set[str]) -> bool:
    derived = any(name.endswith(("Fact", "Theory")) for name in annotations)
    annotated = derived or bool(annotations & words(VOCABULARY, "test_annotations"))
    return "fixture" not in annotations and suite.conventions.is_test(function, annotated)


def is_hollow(suite: Suite, name: str) -> bool:
    """Whether the file has an `it` or `describe` of its own that calls nothing."""
    declares = name in words(VOCABULARY, "test_functions") | words(VOCABULARY, "group_functions")
    own = suite.functions.get(name) if declares else None
    return bool(own and not callees(own[-1].body))


def why_class_is_hidden(suite: Suite, term: Definition, *, inner: bool) -> str:
    classes = (each for each in suite.module.kids if isinstance(each, Definition))
    if any(base.last_name == term.text for each in classes for base in each.bases):
        return ""
    return suite.conventions.why_class_is_hidden(term, inner=inner)


def hide_shadowed(suite: Suite) -> None:
    """Marks the tests that a later definition, assignment or `del` of their name replaces."""
    latest: dict[str, int] = {}
    # Where a class has no scope of its own, declaring it again only adds to it.
    for each in suite.module.kids if suite.language.class_scopes else ():
        if each.op in ("class", "func"):
            latest[each.text] = each.line
        elif each.op in ("assign", "delete_statement"):
            target = each.kids[0]
            for name in names(target) if target.op != "attr" or target.text == "__test__" else ():
                latest[name] = each.line
    last = {(test.scope, test.name): test for test in suite.tests}
    for test in (each for each in suite.tests if TITLED not in each.function.modifiers):
        replaced = latest.get((*test.scope, test.name)[0], 0) > test.line
        if replaced or last[test.scope, test.name] is not test:
            test.hidden = test.hidden or "a later statement replaces it"
