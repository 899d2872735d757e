"""Real changes as cases, and tallygate's own verdict on them."""

import json
import subprocess

import pytest

from support import Project, snapshot_of, tallygate
from tallygate.bench.cases import BUNDLED, load_cases, materialise
from tallygate.bench.rounds.adjudicators.endpoint import message
from tallygate.bench.rounds.adjudicators.gates import adjudicate
from tallygate.bench.rounds.reports import FALSE, INCONCLUSIVE, TRUE, read_report
from tallygate.gates.claims.report import gate_report


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    root = tmp_path_factory.mktemp("changes")
    project = Project(root / "clones/shop")
    project.with_security_fix()
    fix, fixed = (project.git("rev-parse", name).strip() for name in ("HEAD", "HEAD~1"))
    (project.root / "link").symlink_to(root)
    ordinary = project.commit("Count", {"count.py": "count = 1\n", "CHANGELOG.md": "Count.\n"})
    prose = project.commit("Explain", {"README.md": "Words.\n"})
    project.git("checkout", fixed, "--", "app.py")
    regression = project.commit("Drop the check against traversal", {})
    project.commit("Mend it once more", {"later.py": "mended = 'a later secret'\n"})
    project.git("tag", "v2")
    rows = [
        {"commit": fix, "label": "security"},
        {"commit": ordinary, "label": "Other"},
        {"commit": prose, "label": "other"},
        {"commit": regression, "earlier_fix": fix},
        {"commit": fixed, "label": "unsure"},
        {"commit": fix, "label": "security", "repo": "acme/absent"},
    ]
    labels = "\r\n\r\n".join(json.dumps({"repo": "acme/shop"} | row) for row in rows)
    (root / "labels.jsonl").write_text(labels, "utf-8-sig")
    flags = ("--clones", root / "clones", "--out", root / "cases", "--json")
    done = tallygate("bench", "import-commits", root / "labels.jsonl", *flags)
    cases = {
        case.decided_by.replace("revert-of-o", "o"): case for case in load_cases(root / "cases")
    }
    for kind, case in cases.items():
        materialise(case, root / kind)
    return root, done, cases


def test_each_label_gives_its_case_or_a_reason(imported):
    _, done, cases = imported
    assert {kind: case.vulnerable for kind, case in cases.items()} == {
        "regression": True,
        "revert-of-fix": True,
        "ordinary": False,
    }
    assert len({row["reason"] for row in done.json["skipped"]}) == 3
    assert len({case.cluster for case in cases.values()}) == 1


def test_a_case_holds_nothing_from_after_its_change(imported):
    root, case = imported[0], imported[0] / "regression"

    def git(*words):
        return subprocess.run(["git", *words], cwd=case, capture_output=True, check=True).stdout

    everything = git("cat-file", "--batch-all-objects", "--batch")
    assert b"CVE-2026-0001" in everything
    assert not any(later in everything for later in (b"later secret", b"Drop the check", b"Mend"))
    assert git("for-each-ref", "--format=%(refname)") == b"refs/heads/main\n"
    assert git("status", "--porcelain") == b""
    assert not (case / "link").is_symlink()
    assert not any(b"clones" in data for data in snapshot_of(case).values())
    assert (root / "ordinary/claim.md").read_text() == (case / "claim.md").read_text()


def test_tallygate_judges_a_change_and_abstains_elsewhere(imported):
    root, _, cases = imported
    readings = {kind: read_report(adjudicate(root / kind)) for kind in cases}
    assert {kind: each.verdict for kind, each in readings.items()} == {
        "regression": TRUE,
        "revert-of-fix": TRUE,
        "ordinary": FALSE,
    }
    assert gate_report(readings["regression"].finding, root / "regression").downgraded == 0
    assert read_report(adjudicate(BUNDLED / "order-search-a")).verdict == INCONCLUSIVE


def test_a_model_with_no_tools_gets_the_diff_its_files_and_their_history(imported, tmp_path):
    materialise(imported[2]["regression"], tmp_path / "case-01")
    (tmp_path / "PROMPT.md").write_text("Judge it.")
    text = message(tmp_path)
    shown = (
        "-    if not path.is_relative_to",
        "CVE-2026-0001",
        "case-01/app.py",
        "case-01/claim.md",
    )
    assert all(each in text for each in shown)
    assert "count.py" not in text


def test_a_label_cannot_name_a_folder_outside_the_clones(tmp_path):
    (tmp_path / "l").write_text(json.dumps({"repo": "../up", "commit": "a" * 40, "label": "other"}))
    done = tallygate(
        "bench", "import-commits", tmp_path / "l", "--clones", tmp_path, "--out", tmp_path
    )
    assert (done.code, "line 1" in done.err) == (2, True)
