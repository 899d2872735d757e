"""What the walk knows at a call, with no test framework involved."""

import pytest

from tallygate.analysis.lowering import lower
from tallygate.analysis.sameness import is_same_code
from tallygate.analysis.syntax import parse
from tallygate.analysis.terms import Definition
from tallygate.analysis.values import substitute
from tallygate.analysis.walk import Place, Walk


class Opens(Walk):
    def on_call(self, term, place):
        if term.last_name == "open":
            guards = [each.key for each in place.guards]
            self.seen = (substitute(term, place.values).key, guards, place.state)
        return super().on_call(term, place)


def at_open(path, text):
    source = parse(path, text.encode())
    function = next(each for each in lower(source).walk() if isinstance(each, Definition))
    walk = Opens(source.language, function)
    walk.walk(Place({}))
    return walk.seen


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "def f(n):\n p = join(root, n)\n if not safe(p):\n  raise E()\n open(p)\n"),
        ("a.py", "def f(n):\n p = join(root, n)\n if safe(p):\n  open(p)\n"),
        ("a.ts", "function f(n: S) { const p = join(root, n); if (!safe(p)) throw e; open(p) }"),
        ("a.js", "const f = (n) => { let p = join(root, n); safe(p) && open(p) }"),
        (
            "a.go",
            "package a\nfunc f(n S) {\np, _ := join(root, n)\nif !safe(p) {\nreturn\n}\nopen(p)\n}",
        ),
        ("a.rs", "fn f(n: S) { let p = join(root, n); if !safe(p) { return; } open(p); }"),
    ],
)
def test_a_guard_and_a_value_read_the_same_in_every_form(path, text):
    assert at_open(path, text) == ("open(join(root, n))", ["safe(join(root, n))"], "live")


@pytest.mark.parametrize(
    "body",
    [
        "return\n open(p)",
        "if 1 > 2 or False:\n  open(p)",
        "on = True\n if on:\n  return\n open(p)",
        "while False:\n  open(p)",
        "for p in []:\n  open(p)",
        "def later():\n  open(p)",
    ],
)
def test_a_call_that_cannot_run_is_unreachable(body):
    assert at_open("a.py", f"def f(p):\n {body}\n")[2] == "unreachable"


@pytest.mark.parametrize(
    ("path", "old", "new", "same"),
    [
        ("a.py", "x = f(1, 'a')\n", 'x = f(\n    1,  # one\n    "a",\n)\r\n', True),
        ("a.py", "if a:\n    b()\n    c()\n", "if a:\n    b()\nc()\n", False),
        ("a.py", "x = (a + b) * c\n", "x = a + b * c\n", False),
        ("a.js", "f('a b')", "f('ab')", False),
        ("a.java", "class A { long x = (int) y; }", "class A { long x = (byte) y; }", False),
    ],
)
def test_only_comments_and_layout_leave_code_the_same(path, old, new, same):
    assert is_same_code(path, old.encode(), new.encode()) is same


@pytest.mark.parametrize(
    "body",
    [
        "        return [x,\n  y]\n",
        "        if x:\n# far left\n            return (x.\n  y)\n",
        "        def inner():\n            return lambda: (x,\n    y)\n        return inner\n",
    ],
)
def test_a_python_method_that_is_read_later_is_as_it_stands_in_its_file(body):
    source = parse("a.py", f"# é\nclass A:\n    @wrapped\n    async def f(x):\n{body}".encode())
    # With any node left unread, bodies are taken from the file's own tree.
    later, at_once = (
        [(each.op, each.text, each.line) for each in lower(source, unread=unread).walk()]
        for unread in (frozenset(), frozenset([0]))
    )
    assert later == at_once
    assert ("name", "x", 5) in later or ("name", "x", 6) in later
