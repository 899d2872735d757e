"""A test that the reader found can be run by itself, and recognised in the runner's report."""

import shutil
import sys

import pytest

from tallygate.core.git import Repo
from tallygate.core.policy import Policy
from tallygate.producers.tests.suites import read_suite
from tallygate.runner.checkout import check_out
from tallygate.runner.commands import CommandRunner
from tallygate.runner.identity import TestId
from tallygate.runner.setup import Setup

PYTHON = """import unittest
class TestCart(unittest.TestCase):
    def test_add(self): pass
    def test_add_twice(self): pass
class TestTill(unittest.TestCase):
    def test_add(self): pass
"""
NODE = """const { it } = require('node:test');
it('adds (one)', () => {});
it('adds (one) twice', () => {});
"""
GO = """package cart
import "testing"
func TestAdd(t *testing.T) { t.Run("empty", func(t *testing.T) {}) }
func TestAddTwice(t *testing.T) {}
"""


@pytest.mark.parametrize(
    ("command", "path", "text"),
    [
        (f"{sys.executable} -m pytest -q tests", "tests/test_cart.py", PYTHON),
        (f"{sys.executable} -m unittest discover -v -s tests", "tests/test_cart.py", PYTHON),
        ("true && node --test --test-reporter=tap cart.test.js", "cart.test.js", NODE),
        ("go test -v ./...", "cart/cart_test.go", GO),
    ],
)
def test_a_chosen_test_runs_alone_in_a_checkout(project, tmp_path, command, path, text):
    if not shutil.which(command.removeprefix("true && ").split()[0]):
        pytest.skip("this runner is not installed")
    project.commit("Add", {path: text, "go.mod": "module example.com/shop\n"})
    project.write({path: "broken in the working tree"})
    chosen, *others = (test.id for test in read_suite(path, text.encode()).tests)
    with Repo(project.root) as repo:
        check_out(repo, repo.resolve("HEAD"), tmp_path / "checkout")
    runner = CommandRunner(
        Setup.by_policy(project.root, Policy(), isolated=True), tmp_path / "checkout"
    )
    with runner.reporting(only := chosen.chosen_in(command)) as finished:
        ran = [name for name, each in finished.results(only).items() if each.outcome == "passed"]
    assert ran
    assert all(map(chosen.is_reported_as, ran))
    assert not any(other.is_reported_as(name) for other in others for name in ran)


@pytest.mark.parametrize(
    ("path", "name", "reported", "same"),
    [
        ("tests/test_a.py", "test_x", "tests.test_a::test_x[1-2]", True),
        ("tests/test_a.py", "test_x", "tests.test_b::test_x", False),
        ("tests/test_a.py", "test_x", "tests.test_a.Other::test_x", False),
        ("src/a.test.ts", "Cart > adds it", "src/a.test.ts::Cart::adds it", True),
        ("src/a.test.ts", "Cart > adds it", "src/a.test.ts::Cart > adds it", True),
        ("src/a.test.ts", "Cart > adds it", "Cart adds it", True),
        ("src/a.test.ts", "Cart > adds it", "src/b.test.ts::Cart > adds it", False),
        (
            "src/test/java/shop/CartTest.java",
            "CartTest > In > adds",
            "shop.CartTest$In::adds(int)[1]",
            True,
        ),
        ("src/cart.rs", "tests > adds", "cart::tests::adds", True),
        ("src/cart.rs", "tests > adds", "till::tests::adds", False),
    ],
)
def test_a_report_names_a_test_in_its_runners_way(path, name, reported, same):
    assert TestId.parse(path, name).is_reported_as(reported) is same


def test_a_command_with_no_known_runner_cannot_choose():
    assert TestId("a.py", (), "test_a").chosen_in("make check") is None
