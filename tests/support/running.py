"""A small project with tests, and `check` with them run."""

from support import tallygate

UNITTEST = "python3 -m unittest"
CODE = "def price(n):\n    return n * 2\n\n\ndef tax(n):\n    return n // 10\n"
FIXED = CODE.replace("    return n * 2", "    if n < 0:\n        return 0\n    return n * 2")


def suite(**tests):
    methods = "".join(f"\n    def test_{n}(self):\n        {body}\n" for n, body in tests.items())
    return f"import unittest\nimport shop\n\n\nclass Shop(unittest.TestCase):{methods}"


OLD = {"price": "self.assertEqual(shop.price(2), 4)", "tax": "self.assertEqual(shop.tax(50), 5)"}
NEGATIVE = "self.assertEqual(shop.price(-3), 0)"


def check(project, command=UNITTEST, *more, gate="runs"):
    how = ["--test", command] if command else ["--run-tests"]
    where = ["--repo", project.root, "--base", "HEAD^"]
    return tallygate("check", *where, "--gate", gate, "--json", *how, *more)


def rules(result, level="block"):
    return sorted(each["rule"] for each in result.findings if each["level"] == level)
