"""The ledger, its checks, and the gate that holds them."""

import json
import random

import pytest

from support import tallygate
from support.sandbox import needs_sandbox
from support.writing import CALC, apply, outcome, swap, whole
from tallygate.core.errors import CannotMeasure
from tallygate.producers.rules.checks import Document, spans_in
from tallygate.producers.rules.rows import active_rules, read_rows
from tallygate.producers.rules.spec import message_fault, parse_check

LEDGER = ".tallygate/rules.ndjson"


def add(check, *options):
    result = tallygate("rule", "add", "A rule", "--check", check, "--enforce", "--json", *options)
    assert result.code == 0, result.err
    return result.json["id"]


def check(*options):
    return tallygate("check", "--gate", "rules", "--json", *options)


@pytest.mark.parametrize(
    ("spec", "name", "breaks", "keeps"),
    [
        ("no_comment", "a.py", "x = 1  # why", "#!/bin/python\nx = '# no'"),
        ("no_comment", "a.rs", "/* why */ fn f() {}", "fn f() {}"),
        ("require_comment", "a.py", "# far\nx = 1\ndef f(): ...", 'def f():\n    "Why."\n# Why.\ndef g(): ...'),
        ("require_comment", "a.go", "package a\nfunc F() {}", "package a\n// F is.\nfunc F() {}"),
        ("no_todo", "a.js", "// é TODO: later", "a = 'TODO'"),
        ("no_todo", "a.md", "FIXME", "TODOS"),
        ("forbid:a.b(", "a.txt", "a.b(1)", "axb(1)"),
        ("require:SPDX", "a.txt", "spdx", "SPDX"),
        (r"forbid_regex:^\s*print\(.*\)$", "a.py", "x\r\nprint(1)\r\n", "pprint(1)"),
        ("no_literal:timeout", "a.py", "get(timeout=-1)", "get(timeout=LIMIT, tries=3)"),
        ("no_literal:timeout", "a.ts", "get({'timeout': 5})", "get({timeout: limit})"),
        ("no_literal:T", "a.go", "package a\nvar o = O{T: 5}", "package a\nvar o = O{T: U{}}"),
        ("no_literal:t", "a.rs", "fn f() { O { t: 5 }; }", "fn f() { O { t: T }; }"),
        ("no_literal:t", "A.java", "class A { void f() { b.t(5); } }", "class A { void f() { b.t(T); } }"),
        ("no_literal:t", "a.cs", "class A { void F() { G(t: 5); } }", "class A { void F() { G(t: T); } }"),
        ("no_literal:t", "a.zig", "const a = f(.{ .t = 5 });", "const a = f(.{ .t = T });"),
        ("forbid_import:os", "a.py", "import sys, os.path as p", "import osmosis  # import os"),
        ("forbid_import:os.path", "a.py", "from os import sep, path", "from os import sep"),
        ("forbid_import:os", "a.py", "importlib.import_module('os')", "print('os')"),
        ("forbid_import:fs", "a.js", "require('node:fs/promises')", "import a from 'fs-extra'"),
        ("forbid_import:fs", "a.ts", "import { a } from 'fs'", "f('fs')"),
        ("forbid_import:net/http", "a.go", 'package a\nimport h "net/http"', 'package a\nimport "net"'),
        ("forbid_import:std::fs", "a.rs", "use std::{io, fs::File};", "use std::io;"),
        ("forbid_import:java.io", "A.java", "import java.io.*;", "import java.util.List;"),
        ("forbid_import:System.IO", "a.cs", "using F = System.IO.File;", "using System;"),
        ("forbid_import:std", "a.zig", 'const s = @import("std");', 'const s = @import("b");'),
        ("max_function_lines:2", "a.py", "def f():\n a\n b", "def f():\n a"),
        ('q:(call function: (identifier) @violation (#match? @violation "^ev"))', "a.py", "eval(a)", "a.eval()\nreveal()"),
        ('q:((identifier) @violation (#not-match? @violation "^[a-z]+$"))', "a.go", "package a\nvar B = 1", "package a\nvar b = 1"),
    ],
)  # fmt: skip
def test_each_check(spec, name, breaks, keeps):
    parsed = parse_check(spec)
    found = [
        len(spans_in(Document(name, text.encode()), parsed.kind, parsed.argument, ""))
        for text in (breaks, keeps)
    ]
    assert found == [1, 0]


@pytest.mark.parametrize(
    "spec", ["forbid_regex:(a+)+$", 'q:((identifier) @violation (#match? @violation "(a+)+$"))']
)
def test_a_pattern_that_would_backtrack_for_ever_finishes(spec):
    parsed = parse_check(spec)
    assert not spans_in(Document("a.py", b"a" * 5000 + b"b"), parsed.kind, parsed.argument, "")


@pytest.mark.parametrize(
    ("spec", "breaks", "keeps"),
    [
        ("forbid:WIP", "WIP x", "x"),
        ("require:Refs", "x", "x\n\nRefs 1"),
        (r"require_regex:^Refs \d+$", "x Refs 1", "x\n\nRefs 1"),
        ("max_lines:2", "a\n\nb", "a\n"),
        ("max_subject:3", "abcd", "abc\n\nlonger"),
        ("max_line:3", "a\n\nabcd", "abc"),
        ("conventional", "Fix: x", "fix(api)!: x"),
    ],
)
def test_each_check_of_messages(spec, breaks, keeps):
    parsed = parse_check(f"message:{spec}")
    assert message_fault(parsed, breaks) and not message_fault(parsed, keeps)


@pytest.mark.parametrize(
    "spec",
    ["nope", "forbid", "frozen:x", "max_function_lines:x", "forbid_regex:(?=a)", "added:cmd:x", "message:frozen",
     "q:(no_such_node) @violation", "q:(identifier) @other", 'q:((identifier) @violation (#is? a))',
     'q:((identifier) @violation (#match? @violation "("))'],
)  # fmt: skip
def test_a_bad_check_is_not_recorded(project, spec):
    assert tallygate("rule", "add", "A rule", "--check", spec).code == 1
    assert not (project.root / LEDGER).exists()


def test_the_ledger_only_grows(project):
    first = add("forbid:x", "--in", "./src/")
    grown = [(project.root / LEDGER).read_bytes()]
    second = tallygate("rule", "supersede", first[:6], "--no-enforce", "--json").json["id"]
    assert tallygate("rule", "list", "--json").json["rules"] == [
        {"id": second, "text": "A rule", "check": "forbid:x", "in": "src/", "enforce": False, "status": "active"}
    ]  # fmt: skip
    grown.append((project.root / LEDGER).read_bytes())
    project.write({LEDGER: grown[-1] + b'{"id": "torn'})
    assert tallygate("rule", "forget", second).code == 0
    assert tallygate("rule", "forget", second).code == 1
    listed = tallygate("rule", "list", "--all", "--json").json["rules"]
    assert [rule["status"] for rule in listed] == ["superseded", "forgotten"]
    assert all((project.root / LEDGER).read_bytes().startswith(each) for each in grown)


def test_rows_mean_the_same_in_any_order_and_damage_is_never_silent():
    rows = [{"id": "a", "text": "A"}, {"id": "b", "text": "B", "supersedes": "a"}]
    rows += [{"id": "c", "text": "C"}, {"id": "d", "supersedes": "c"}]
    lines, chance = [json.dumps(row | {"version": 1}) for row in rows], random.Random(8)
    for _ in range(100):
        chance.shuffle(lines)
        text = chance.choice(["\n", "\r\n", "\n\n"]).join(lines)
        data = text.encode(chance.choice(["utf-8", "utf-8-sig", "utf-16"]))
        assert [rule.id for rule in active_rules(read_rows(data))] == ["b"]
        cut = lines[0][: chance.randrange(1, len(lines[0]))]
        with pytest.raises(CannotMeasure, match="line 1"):
            read_rows("\n".join([cut, *lines[1:]]).encode())


def test_old_matches_pass_until_their_line_is_edited(project):
    project.commit("Start", {"a.py": "print(1)\nx = 1\n", "b.py": "print(1)\n"})
    add("forbid:print(", "--in", "a.py")
    add("added:forbid:print(", "--in", "b.py")
    assert apply(swap("a.py", "x = 1", "x = 2"), swap("b.py", "1", "2")).code == 0
    (finding,) = apply(swap("a.py", "(1)", "(2)")).json["findings"]
    assert (finding["file"], finding["line"], finding["message"]) == ("a.py", 1, "A rule")
    assert outcome(apply(swap("b.py", "\n", "\nprint(3)\n"))) == "rule_violation"


def test_scopes(project):
    project.commit("Start", {"src/calc.py": CALC, "vendor/v.txt": "v"})
    add("frozen", "--in", "vendor")
    add("frozen", "--in", "src/calc.py#sub")
    add("forbid:*", "--in", "src/calc.py#add")
    moved = [{"file": "src/calc.py", "op": "delete"}, whole("calc.py", CALC)]
    for edits in (
        [whole("vendor/new.txt", "n")],
        [{"file": "vendor/v.txt", "op": "delete"}],
        [swap("src/calc.py", "a - b", "b - a")],
        [swap("src/calc.py", "a + b", "a * b")],
        [swap("src/calc.py", "def add", "def plus")],
        moved,
    ):
        assert outcome(apply(*edits)) == "rule_violation", edits
    assert (
        apply(whole("vendors.txt", "*"), swap("src/calc.py", "def add", "X = 2 * 2\ndef add")).code
        == 0
    )


def test_a_rule_that_is_not_enforced_is_only_shown(project):
    add("forbid:x", "--no-enforce")
    result = apply(whole("a.txt", "x"))
    assert result.code == 0 and "rule-not-followed" in result.json["warnings"][0]


def test_check_holds_the_rules_of_the_base_whatever_the_change_does_to_them(project):
    rule = add("forbid:eval(")
    add("message:conventional")
    project.commit("Start")
    project.git("switch", "-qc", "work")
    tallygate("rule", "forget", rule)
    project.commit("Use eval", {"a.py": "eval(x)\n"})
    result = check("--base", "main")
    assert result.code == 10
    assert [(each["rule"], each["file"]) for each in result.findings] == [
        ("rule-violated", "(commit message)"),
        ("rule-retired", LEDGER),
        ("rule-violated", "a.py"),
    ]
    project.write({LEDGER: None})
    assert [each["rule"] for each in check("--worktree").findings] == ["ledger-rewritten"]


def test_a_committed_rule_holds_without_its_file_and_a_damaged_ledger_stops_writes(project):
    add("forbid:x")
    project.commit("Start")
    project.write({LEDGER: None})
    assert outcome(apply(whole("a.txt", "x"))) == "rule_violation"
    project.commit("Damage", {LEDGER: "<<<<<<< ours\n"})
    assert apply(whole("a.txt", "y")).code == 2
    project.write({"b.txt": "b"})
    assert check("--worktree").code == 2


@needs_sandbox
def test_command_rules_run_on_the_edit_and_in_an_audit_only_when_asked(project):
    add("cmd:! grep -rn secret src", "--in", "src/")
    add("cmd:no-such-program", "--in", "other/")
    add("message:cmd:grep -q Refs")
    project.commit("Start", {"src/a.txt": "a"})
    assert "src/a.txt:1:secret" in apply(whole("src/a.txt", "secret")).out
    assert outcome(apply(whole("other/a.txt", "a"))) == "gate_incomplete"
    assert apply(whole("src/a.txt", "b")).code == 0
    assert outcome(tallygate("commit", "-m", "Edit", "--json")) == "rule_violation"
    assert tallygate("commit", "-m", "Edit", "-m", "Refs 1").code == 0
    project.write({"src/a.txt": "secret"})
    assert check("--worktree").code == 2
    assert check("--worktree", "--rule-commands").code == 10
