"""Mutants of changed lines, and the findings that runs clear."""

import ast

import pytest

from support.running import CODE, FIXED, NEGATIVE, OLD, UNITTEST, check, rules, suite
from support.sandbox import needs_sandbox
from tallygate.analysis.syntax import parse
from tallygate.producers.mutants.edits import edits_in, spread


def mutated(path, text):
    source = parse(path, text.encode())
    edits = edits_in(path, source, range(1, text.count("\n") + 2))
    return edits, [edit.shown_in(source.data)[1].strip() for edit in edits]


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("a.py", "def f(a):\n    return a not in b\n", ["return None", "return a in b"]),
        ("a.ts", "function f(a: 1) {\n  save(a >= b);\n}\n", [";", "save(a > b);"]),
        ("a.go", "package a\nfunc f() bool {\n\treturn a && b\n}\n", ["return a || b"]),
        (
            "a.py",
            "def f():\n    if n > 1:\n        log.info('x', n + 1)\n    get(timeout=5)\n",
            ["pass"],
        ),
        ("a.js", "function f() {\n  console.log(n + 1);\n  throw new Error(n + 1);\n}\n", []),
    ],
)
def test_what_is_broken_and_what_is_left_alone(path, text, expected):
    assert mutated(path, text)[1] == expected


def test_every_mutant_of_real_code_parses_and_moves_no_line():
    with open(ast.__file__, encoding="utf-8") as file:  # noqa: PTH123
        text = file.read().partition("\nclass NodeVisitor")[0]
    edits, _ = mutated("a.py", text)
    assert len(edits) > 100
    for edit in spread(edits, 3):
        broken = edit.applied_to(text.encode()).decode()
        assert broken.count("\n") == text.count("\n")
        assert ast.dump(ast.parse(broken)) != ast.dump(ast.parse(text))


@needs_sandbox
def test_a_boundary_that_no_test_checks_is_shown_and_the_budget_is_told(shop, tmp_path):
    shop.commit("Fix prices", {"shop.py": FIXED, "test_shop.py": suite(**OLD, low=NEGATIVE)})
    result = check(shop, gate="mutants")
    [finding] = result.findings
    assert (result.code, finding["level"]) == (0, "advise")
    assert [line["text"].strip() for line in finding["excerpt"]] == ["if n < 0:", "if n <= 0:"]

    (policy := tmp_path / "policy.toml").write_text('[gates.mutants]\nmode = "block"\nmost = 1\n')
    result = check(shop, UNITTEST, "--policy", policy, gate="mutants")
    assert result.code == 10
    assert "2 of 3 mutants did not fit" in result.gaps[0]["reason"]


@needs_sandbox
@pytest.mark.parametrize(("demand", "blocks"), [("== [3, 9]", []), ("!= 0", ["test-deleted"])])
def test_a_rewritten_test_is_cleared_only_if_it_checks_as_much(shop, demand, blocks):
    rewritten = f"assert list(map(shop.tax, (30, 90))) {demand}"
    old = OLD | {"tax": "self.assertEqual(shop.tax(50), 5); self.assertEqual(shop.tax(10), 1)"}
    shop.commit("More", {"test_shop.py": suite(**old)})
    shop.commit(
        "Rewrite", {"test_shop.py": suite(price=OLD["price"]), "test_b.py": suite(levies=rewritten)}
    )
    assert rules(check(shop, UNITTEST, "--no-run-tests", gate="escapes")) == ["test-deleted"]
    result = check(shop, UNITTEST, "--gate", "escapes", gate="mutants")
    assert (rules(result), result.code) == (blocks, 10 if blocks else 0)


@needs_sandbox
def test_measured_coverage_feeds_crap(shop):
    branches = "".join(f"    if n == {n}:\n        return {n}\n" for n in range(8))
    shop.commit("Add", {"shop.py": f"{CODE}\n\ndef rebate(n):\n{branches}"})
    assert rules(check(shop, gate="crap"), "advise") == ["crap-threshold-exceeded"]
