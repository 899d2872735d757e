import csv
import io
import json
import os
import random

import pytest

from support import ROOT, UNGUARDED, run, snapshot_of, tallygate
from tallygate.core.errors import UsageError
from tallygate.core.store import Store
from tallygate.workflow.sheet import read_sheet

COLUMNS = ("name", "repo", "base", "head")
CLEAN = 'name,repo,base,head\nshop,../shöp,main,\n"a, b",lib,v1,v2\n'


def cells_of(tmp_path, data):
    (tmp_path / "sheet").write_bytes(data if isinstance(data, bytes) else data.encode())
    return [(row.cells, row.problem) for row in read_sheet(tmp_path / "sheet", COLUMNS)]


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r"),
        "name\trepo\tbase\thead\r\nshop\t../shöp\tmain\t\r\na, b\tlib\tv1\tv2".encode("utf-16"),
        "sep=;\nName;Repository;BASE; Head \nshop;../shöp;main\n;;;\na, b;lib;v1;v2\n",
        CLEAN.replace("name,repo,base,head", "Name,Repo path,Base branch,Head branch"),
        CLEAN.replace("name,repo,base,head", "name,Repository (local),targetRef,Source branch"),
        "Audits of each repo, by team,,,\n,,,\n" + CLEAN + "\n\n",
        'Owner,head,base,repo,name\nOps,,main,../shöp,shop\nOps, v2, v1, lib, "a, b"\n',
    ],
)
def test_a_sheet_reads_the_same_however_it_was_saved(tmp_path, saved):
    assert cells_of(tmp_path, saved) == [
        ({"name": "shop", "repo": "../shöp", "base": "main"}, ""),
        ({"name": "a, b", "repo": "lib", "base": "v1", "head": "v2"}, ""),
    ]


@pytest.mark.parametrize("seed", range(20))
def test_any_cells_survive_a_round_trip(tmp_path, seed):
    chance, text = random.Random(seed), io.StringIO()
    rows = [
        ["".join(chance.choices(',;|é" ab', k=5)).join("xx") for _ in COLUMNS] for _ in range(5)
    ]
    csv.writer(text, delimiter=chance.choice(",;\t")).writerows([COLUMNS, *rows])
    assert [list(cells.values()) for cells, _ in cells_of(tmp_path, text.getvalue())] == rows


@pytest.mark.parametrize(
    ("saved", "says"),
    [
        (CLEAN.encode("cp1252"), "UTF-8"),
        ("name,repo,base\nshop,lib,1.23457E+11\n", "as text"),
        ("name,repo\nshop,my,lib\n", "more cells"),
    ],
)
def test_a_doubtful_row_names_its_cause(tmp_path, saved, says):
    assert says in cells_of(tmp_path, saved)[0][1]


@pytest.mark.parametrize(
    "saved",
    [
        "",
        "a,b\n1,2\n",
        "name,repo\n",
        "repo,Repo\na,b\n",
        'repo\n"a\nb\n',
        "repo,Old base\na,b\n",
        "PK\x03\x04",
    ],
)
def test_a_file_that_is_no_sheet_is_refused(tmp_path, saved):
    with pytest.raises(UsageError):
        cells_of(tmp_path, saved)


@pytest.mark.slow
def test_a_fleet_reports_each_row_and_repeats_only_what_changed(project, tmp_path):
    project.with_security_fix()
    project.commit("Notes", {"notes.md": "Notes\n"})
    project.commit("Tidy", {"app.py": UNGUARDED})
    sheet, out = tmp_path / "sheet.csv", tmp_path / "out"
    sheet.write_text(
        "name,repo,base,head,coverage\n"
        "=1+1 <b>,project,HEAD~1,\n"
        "fine,project,HEAD~2,HEAD~1\n"
        "typo,project,nope,\n"
        "../escape,project,HEAD~1,\n"
        "FINE,project,HEAD~1,\n"
        "crash,project,HEAD~1,,project/notes.md\n"
    )
    config = ("--config", f"sheet={sheet}", f"out={out}")
    first = run("snakemake", "fleet", "-s", ROOT / "Snakefile", "-c2", *config, cwd=tmp_path)
    assert first.code == 0, first.err
    assert "6 audits: 1 blocked, 4 failed, 1 passed" in first.out
    table = list(csv.DictReader(io.StringIO((out / "summary.csv").read_text())))
    assert [row["verdict"] for row in table] == ["block", "pass", *["error"] * 4]
    assert table[0]["name"] == "'=1+1 <b>"
    assert "row 4: unknown revision" in table[2]["error"]
    assert "not a coverage report" in table[5]["error"]
    assert not (tmp_path / "escape").exists()
    assert not (out / "crash/verdict.json").exists()
    page = (out / "index.html").read_text()
    assert 'href="./%3D1%2B1%20%3Cb%3E/report.html"' in page
    assert "1 <b>" not in page

    kept, written = (
        snapshot_of(out / "=1+1 <b>"),
        (out / "=1+1 <b>/verdict.json").stat().st_mtime_ns,
    )
    (out / "fine/verdict.json").write_text('{"verdict": "edited"}')
    sheet.write_text("".join(sheet.read_text().splitlines(keepends=True)[:3]))
    second = tallygate("fleet", sheet, "--out", out, "--json")
    assert (second.code, second.json["counts"]["pass"]) == (10, 1)
    assert json.loads((out / "fine/verdict.json").read_text())["verdict"] == "pass"
    assert snapshot_of(out / "=1+1 <b>") == kept
    assert (out / "=1+1 <b>/verdict.json").stat().st_mtime_ns == written


def test_the_cache_drops_the_least_recently_used(tmp_path):
    store = Store(tmp_path)
    keys = [digit * 64 for digit in "123"]
    for age, key in enumerate(keys):
        store.put(key, b"x" * 935)
        os.utime(store.path(key), (0, store.path(key).stat().st_mtime - 86_400 * (age + 1)))
    assert tallygate("cache", "--cache", tmp_path, "--json").json["bytes"] == 3000
    assert store.get(keys[2])
    tallygate("cache", "gc", "--cache", tmp_path, "--max-size", "2k")
    assert [store.path(key).exists() for key in keys] == [True, False, True]
    tallygate("cache", "gc", "--cache", tmp_path, "--older-than", "0.5")
    assert [store.path(key).exists() for key in keys] == [False, False, True]
