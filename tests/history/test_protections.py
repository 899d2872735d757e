import json
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import FIX_MESSAGE, GUARDED, UNGUARDED, tallygate
from tallygate.analysis import logic
from tallygate.analysis.patterns import only_in
from tallygate.analysis.symbolic import Value
from tallygate.analysis.terms import TRUE

PLAIN = "def pay(order):\n{}    charge(order)\n"
CHECK = "    if order.is_stale():\n        raise Stale(order)\n"


def checked(project, files):
    project.commit("Tidy", files)
    return tallygate("check", "--json", "--gate", "regressions", "--base", "HEAD~1")


def test_a_finding_shows_the_way_through(project):
    project.with_security_fix()
    late = GUARDED.replace("    return", "    path = root / unquote(name)\n    return")
    project.commit("Tidy", {"app.py": late})
    result = tallygate("check", "--gate", "regressions", "--base", "HEAD~1")
    assert result.code == 10
    quoted = "`return path.read_bytes()`, by `if not path.is_relative_to(root)`"
    for told in ("security-fix-disabled", quoted, "unquote", "way:", "its subject names CVE-"):
        assert told in result.out


def test_policy_can_say_that_a_commit_is_a_fix(project):
    project.commit("Add", {"app.py": PLAIN.format("")})
    project.commit("Tweak", {"app.py": PLAIN.format(CHECK)})
    fix = project.git("rev-parse", "HEAD").strip()
    loosened = {"app.py": PLAIN.format(CHECK.replace("():", "() and STRICT:"))}
    assert checked(project, loosened).code == 0
    project.git("reset", "-q", "--hard", fix)
    project.commit("Policy", {"tallygate.toml": f'[gates.regressions]\nfixes = ["{fix[:10]}"]\n'})
    assert checked(project, loosened).code == 10


def test_policy_can_say_that_a_commit_is_no_fix(project):
    project.commit("Add", {"app.py": PLAIN.format("")})
    project.commit(FIX_MESSAGE, {"app.py": PLAIN.format(CHECK)})
    policy = f'[gates.regressions]\nnot_fixes = ["{project.git("rev-parse", "HEAD").strip()}"]\n'
    assert checked(project, {"app.py": PLAIN.format(""), "tallygate.toml": policy}).code == 10
    project.git("reset", "-q", "--hard", "HEAD~1")
    project.commit("Policy", {"tallygate.toml": policy})
    assert checked(project, {"app.py": PLAIN.format("")}).code == 0


def test_policy_names_advisories_that_are_read_at_the_base(project):
    project.commit("Add", {"app.py": PLAIN.format("")})
    project.commit("Tweak", {"app.py": PLAIN.format(CHECK)})
    events = [{"introduced": "0"}, {"fixed": project.git("rev-parse", "HEAD").strip()}]
    record = {"id": "X-1", "affected": [{"ranges": [{"type": "GIT", "events": events}]}]}
    policy = '[gates.regressions]\nadvisories = "osv"\n'
    project.commit("Policy", {"tallygate.toml": policy, "osv/x.json": json.dumps(record)})
    result = checked(project, {"app.py": PLAIN.format(""), "osv/x.json": "{}"})
    assert result.code == 10
    assert "X-1" in result.findings[0]["message"]


def test_a_version_that_a_fix_set_may_change(project):
    project.commit("Add", {"app.py": UNGUARDED, "meta.py": "__version__ = '1.0.0'\n"})
    project.commit(FIX_MESSAGE, {"app.py": GUARDED, "meta.py": "__version__ = '1.0.1'\n"})
    assert checked(project, {"meta.py": "__version__ = '1.0.2'\n"}).findings == []


def test_a_looser_pattern_has_a_witness():
    assert only_in(r"^\d+", r"^\d+$") is not None
    assert only_in(r"^[0-9]{1,4}$", r"^\d+$") is None


ATOMS = [Value("atom", name) for name in "abcd"]
FORMULAS = st.recursive(
    st.sampled_from(ATOMS),
    lambda inner: (
        inner.map(logic.opposite)
        | st.lists(inner, max_size=3).map(logic.every)
        | st.lists(inner, max_size=3).map(logic.some)
    ),
    max_leaves=10,
)


@settings(derandomize=True, max_examples=80, deadline=None, database=None)
@given(FORMULAS)
def test_the_search_and_the_clauses_agree_with_a_truth_table(formula):
    keys = [atom.key for atom in ATOMS]
    models = [dict(zip(keys, row, strict=True)) for row in product((True, False), repeat=4)]
    table = [logic.given(formula, model) is TRUE for model in models]
    found = logic.satisfy([formula])
    assert (found is not None) == any(table)
    assert found is None or logic.given(formula, found) is TRUE
    split = logic.every(logic.clauses(formula))
    assert [logic.given(split, model) is TRUE for model in models] == table


@pytest.mark.parametrize(
    ("message", "entry", "code"),
    [
        ("Notes", "- Fix CVE-2026-1234 in payments (#12)", 10),
        ("Notes", "- Fix CVE-2026-1234, introduced in #12", 0),
        ("Notes", "- Faster payments (#12)\n- Fix CVE-2026-1234 (#13)", 0),
        ("CVE-2026-1234 was fixed in {commit}", "", 10),
    ],
)
def test_later_notes_can_name_a_commit_as_a_fix(project, message, entry, code):
    project.commit("Add", {"app.py": PLAIN.format("")})
    project.commit("Tweak (#12)", {"app.py": PLAIN.format(CHECK)})
    commit = project.git("rev-parse", "HEAD").strip()[:9]
    project.commit(message.format(commit=commit), {"CHANGELOG.md": f"# Changes\n\n{entry}\n"})
    assert (
        checked(project, {"app.py": PLAIN.format(CHECK.replace("():", "() and STRICT:"))}).code
        == code
    )


def test_a_section_on_security_in_the_docs_names_a_fix(project):
    project.commit("Add", {"app.py": PLAIN.format("")})
    project.commit("Tweak\n\nCloses #12", {"app.py": PLAIN.format(CHECK)})
    notes = "## 1.1\n\n### {}\n\n- Stale orders are refused (#12)\n".format
    for heading, code in (("Fixed", 0), ("Security", 10)):
        project.commit(
            "Notes", {"app.py": PLAIN.format(CHECK), "docs/changelog.md": notes(heading)}
        )
        loosened = PLAIN.format(CHECK.replace("():", "() and STRICT:"))
        assert checked(project, {"app.py": loosened}).code == code


def test_a_check_is_still_the_fixs_after_a_later_edit(project):
    guard = "    if order.is_stale() or order.{}:\n        raise Stale(order)\n".format
    project.commit("Add", {"app.py": PLAIN.format(CHECK)})
    fix = project.commit(FIX_MESSAGE, {"app.py": PLAIN.format(guard("replayed"))})
    project.commit("Use the new flag", {"app.py": PLAIN.format(guard("flags.replayed"))})
    result = checked(project, {"app.py": PLAIN.format(CHECK)})
    assert result.code == 10
    assert fix[:12] in result.findings[0]["message"]


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (GUARDED.replace("if not path.is_relative_to(root):", "if not ok(path, root):")
         + "\n\ndef ok(leaf, top):\n    return leaf.is_relative_to(top)\n", 0),
        (GUARDED.replace("    return", "    path = root / unquote(name)\n    return"), 10),
    ],
)  # fmt: skip
def test_the_history_command_agrees_with_check(project, text, code):
    project.with_security_fix()
    assert checked(project, {"app.py": text}).code == code
    assert tallygate("history", "--base", "HEAD~1").code == code


def test_init_lists_the_fixes_that_it_recognises(project):
    stated = project.with_security_fix()
    quiet = project.commit("Tweak", {"pay.py": PLAIN.format(CHECK)})
    project.commit("Describe an XSS attack", {"README.md": "Take care.\n"})

    def listed():
        fixes = tallygate("init", "--json", "--commits=0").json["fixes"]
        return [(each["commit"], each["grounds"]) for each in fixes]

    assert listed() == [(stated, "stated")]
    assert f"{stated[:12]} Stop path traversal" in tallygate("init", "--commits=0").out
    policy = f'[gates.regressions]\nfixes = ["{quiet}"]\nnot_fixes = ["{stated}"]\n'
    project.write({"tallygate.toml": policy})
    assert listed() == [(quiet, "advisory")]


@pytest.mark.parametrize(("is_named", "code"), [(True, 10), (False, 0)])
def test_an_unproven_replacement_blocks_where_the_policy_names_the_fix(project, is_named, code):
    text = "def read(name):\n{}    return open(name)\n"
    check = "    if {}:\n        raise ValueError(name)\n"
    project.commit("Start", {"a.py": text.format("")})
    project.commit("Fix a security hole", {"a.py": text.format(check.format("'/' in name"))})
    named = [project.git("rev-parse", "HEAD").strip()] * is_named
    project.commit("Policy", {"tallygate.toml": f"[gates.regressions]\nfixes = {named}\n"})
    project.commit("Tidy", {"a.py": text.format(check.format("not plain(name)"))})
    assert tallygate("check", "--base=HEAD~1", "--gate=regressions").code == code
