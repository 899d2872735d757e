"""Each folder of samples/ has a small program, and what the real tool wrote about one run of it.

The tools are JaCoCo 0.8.6, PHPUnit 9, Jest, SimpleCov 0.22 and llvm-cov 14. Only paths are edited.
"""

import json
import random
import shutil
from pathlib import Path

import pytest

from support import tallygate, write_files
from support.claims import codes, dismissal, gated
from tallygate.core import files
from tallygate.core.errors import CannotMeasure
from tallygate.producers.coverage.readers import read_coverage

SAMPLES = Path(__file__).parent / "samples"
JACOCO = SAMPLES / "java/target/site/jacoco/jacoco.xml"
RESULT_SET = SAMPLES / "ruby/coverage/.resultset.json"
REPORTS = [
    *(JACOCO, RESULT_SET, SAMPLES / "ruby/coverage/coverage.json", SAMPLES / "php/clover.xml"),
    *(SAMPLES / "jest/coverage/clover.xml", SAMPLES / "cpp/llvm.json", SAMPLES / "cpp/lcov.info"),
]
NEVER, ENTERED, UNKNOWN, LOST = "never-invoked", "entered", "unknown", "not-located"


def expect(report, source, expected):
    """A symbol has one state, or a list with one for each namesake."""
    symbols = [f"--symbol={name}" for name in expected]
    result = tallygate("coverage", "--json", "--coverage", report, "--source", source, *symbols)
    found = {name: [] for name in expected}
    for fact in result.facts:
        found[fact["detail"]["symbol"]].append(fact["detail"]["state"])
    assert {name: each[0] if len(each) == 1 else each for name, each in found.items()} == expected


def test_jacoco():
    expected = {
        "Tray.fill": [ENTERED, NEVER],
        "Lid.fill": NEVER,
        "drain": NEVER,
        "Tray.Tray": ENTERED,
        "Lid.Lid": NEVER,
        "refuse": ENTERED,
        # It was called, and JaCoCo counts it as missed because its first line threw.
        "spill": UNKNOWN,
        "values": LOST,
    }
    expect(JACOCO, SAMPLES / "java", expected)


def test_without_sources_no_zero_of_jacoco_is_sure(tmp_path):
    expect(JACOCO, tmp_path, {"refuse": ENTERED, "spill": UNKNOWN, "Lid.fill": UNKNOWN})


@pytest.mark.parametrize(
    ("body", "first", "state"),
    [
        ("return this.a + 1;", 3, NEVER),
        ("int b = 1;\nreturn check(b) / a;", 3, NEVER),
        ("int b;\nreturn a;", 4, NEVER),
        ("if (a < 0) {\nthrow new Error();\n}\nreturn a;", 3, NEVER),
        ("int b;\nreturn check(a);", 4, UNKNOWN),
        ("try {\nreturn check(a);\n} finally { a++; }", 4, UNKNOWN),
        ("int b = 1;\nreturn b / a;", 3, UNKNOWN),
        ("return items[a];", 3, UNKNOWN),
    ],
)
def test_a_zero_of_jacoco_is_sure_if_nothing_can_throw_unseen(tmp_path, body, first, state):
    report = (
        '<report><group><package name=""><class name="A" sourcefilename="A.java">'
        f'<method name="f" line="{first}"><counter type="METHOD" covered="0"/></method></class>'
        f'<sourcefile name="A.java"><line nr="{first}" ci="0"/></sourcefile></package></group></report>'
    )
    write_files(tmp_path, {"A.java": f"class A {{\nint f() {{\n{body}\n}}\n}}\n", "r": report})
    expect(tmp_path / "r", tmp_path, {"f": state})


@pytest.mark.parametrize("shift", [1, 4])
def test_jacoco_of_other_sources_is_unknown(tmp_path, shift):
    source = (SAMPLES / "java/src/main/java/depot/Tray.java").read_text()
    write_files(tmp_path, {"depot/Tray.java": "import a.B;\n" * shift + source})
    expect(JACOCO, tmp_path, {"drain": UNKNOWN, "refuse": UNKNOWN})


def test_claims_find_a_report_in_its_tools_place(tmp_path):
    root = shutil.copytree(SAMPLES / "java", tmp_path / "java")
    (root / "target/site/jacoco/jacoco.xml").touch()
    write_files(root, {"target/site/jacoco/jacoco-resources/sort.js": "sort();\n"})
    assert codes(gated(dismissal("`drain` is covered by the unit tests"), root)) == [
        "coverage-contradicted"
    ]


def test_clover(tmp_path):
    methods = {"fill": ENTERED, "drain": NEVER}
    expect(SAMPLES / "jest/coverage/clover.xml", SAMPLES / "jest", methods)
    expect(SAMPLES / "php/clover.xml", SAMPLES / "php", methods | {"idle": NEVER})
    expect(SAMPLES / "php/clover.xml", tmp_path, methods | {"hidden": LOST})
    # Jest's has lines and no names.
    expect(SAMPLES / "jest/coverage/clover.xml", tmp_path, {"drain": LOST})


def test_openclover_has_signatures_and_two_counts_for_a_condition(tmp_path):
    report = (
        '<coverage><project><file name="A.java" path="C:\\ci\\A.java">'
        '<line signature="up(Map&lt;K, V&gt;) : int" num="2" count="3" type="method"/>'
        '<line num="3" truecount="1" falsecount="2" type="cond"/>'
        '<line signature="down() : void" num="5" count="0" type="method"/></file></project></coverage>'
    )
    write_files(tmp_path, {"r": report})
    expect(tmp_path / "r", tmp_path, {"up": ENTERED, "down": NEVER})
    assert read_coverage(tmp_path / "r").files["C:/ci/A.java"].hits == {3: 3}


def test_simplecov_adds_up_its_runs():
    merged, runs = (
        read_coverage(RESULT_SET.with_name(name)).files["/project/lib/tray.rb"]
        for name in ("coverage.json", ".resultset.json")
    )
    assert merged.excluded == set(range(30, 35))
    assert {n: count for n, count in runs.hits.items() if n not in merged.excluded} == merged.hits
    assert (merged.hits[4], merged.hits[9], merged.line_count) == (1, 0, 44)


@pytest.mark.parametrize(
    "document",
    [
        {"RSpec": {"coverage": {"a.rb": [1, 0, None]}, "timestamp": 1}},
        {"command_name": "RSpec", "files": [{"filename": "a.rb", "coverage": [1, 0, None]}]},
        {
            "a": {"coverage": {"a.rb": {"lines": [0, 0, 0]}}, "timestamp": 1},
            "b": {"coverage": {"a.rb": {"lines": [1, 0, None]}}, "timestamp": 1},
        },
    ],
)
def test_other_shapes_of_simplecov(tmp_path, document):
    write_files(tmp_path, {"r": json.dumps(document)})
    assert read_coverage(tmp_path / "r").files["a.rb"].hits == {1: 1, 2: 0}


@pytest.mark.parametrize("report", ["llvm.json", "lcov.info"])
def test_llvm_cov(report):
    expected = {
        "depot::Tray::fill": ENTERED,
        "drain": NEVER,
        "lift": ENTERED,
        "lower": NEVER,
        # One of its two instantiations ran.
        "same": ENTERED,
        "depot": LOST,
    }
    expect(SAMPLES / "cpp" / report, SAMPLES / "cpp", expected)


def test_the_lines_of_an_llvm_export_are_those_that_llvm_cov_itself_derives():
    ours, theirs = (read_coverage(SAMPLES / "cpp" / name) for name in ("llvm.json", "lcov.info"))
    assert ours.files["/project/src/tray.cpp"].hits == theirs.files["/project/src/tray.cpp"].hits


def test_a_mangled_counter_answers_only_for_the_function_that_it_names(tmp_path):
    functions = [
        {"name": name, "count": count, "regions": [[line, 1, line + 2, 2, count, 0, 0, 0]], "filenames": ["a.rs"]}
        for name, count, line in [("_RNvCs1_1m2up", 2, 1), ("_RNvCs1_1m4down", 0, 4)]
    ]  # fmt: skip
    export = {"files": [{"filename": "a.rs", "segments": []}], "functions": functions}
    report = json.dumps({"data": [export], "type": "llvm.coverage.json.export"})
    up, down = "fn up() {\n    go();\n}\n", "fn down() {\n    go();\n}\n"
    write_files(tmp_path, {"r": report, "a.rs": up + down})
    expect(tmp_path / "r", tmp_path, {"up": ENTERED, "down": NEVER})
    write_files(tmp_path, {"a.rs": down + up})
    expect(tmp_path / "r", tmp_path, {"up": UNKNOWN, "down": UNKNOWN})


CSHARP = """\
class Tray {
    int level = 1;
    public Tray() {
        level++;
    }
    public int Level { get; set; }
    public async Task Fill() {
        async Task Wait() {
            await Task.Yield();
        }
        await Task.Run(async () => await Task.Yield());
    }
    public async Task Drain<T>() {
        await Task.Yield();
    }
    public IEnumerable<int> Sizes() {
        yield return 1;
    }
    public IEnumerable<int> Depths() {
        yield return 2;
    }
}
"""


def test_coverlets_async_and_iterator_methods(tmp_path):
    methods = [
        ("Tray", ".ctor", [2, 3, 4, 5], 1),
        ("Tray", "get_Level", [6], 0),
        ("Tray/<Fill>d__5", "MoveNext", [7, 11, 12], 1),
        ("Tray/<<Fill>g__Wait|5_0>d", "MoveNext", [8, 9, 10], 0),
        ("Tray/<>c/<<Fill>b__5_1>d", "MoveNext", [11], 1),
        ("Tray/<Drain>d__6`1", "MoveNext", [13, 14, 15], 0),
        ("Tray/<Sizes>d__7", "MoveNext", [16, 17, 18], 1),
        ("Tray/<Depths>d__8", "MoveNext", [19, 20, 21], 0),
    ]
    classes = ""
    for owner, name, lines, hits in methods:
        rows = "".join(f'<line number="{line}" hits="{hits}"/>' for line in lines)
        classes += (
            f'<class name="Depot.{owner.replace("<", "&lt;")}" filename="Tray.cs"><methods>'
            f'<method name="{name}"><lines>{rows}</lines></method></methods><lines>{rows}</lines></class>'
        )
    write_files(tmp_path, {"a/Tray.cs": CSHARP, "b/r": f"<coverage>{classes}</coverage>"})
    ran = {"Tray.Tray": ENTERED, "Tray.Fill": ENTERED, "Sizes": ENTERED, "MoveNext": LOST}
    # An iterator may have been called and never asked for an item.
    ran["Depths"] = UNKNOWN
    expect(tmp_path / "b/r", tmp_path / "a", ran | {"Drain": NEVER, "Wait": NEVER})
    expect(tmp_path / "b/r", tmp_path / "b", ran | {"Drain": UNKNOWN})


@pytest.mark.parametrize("report", REPORTS, ids=lambda path: str(path.relative_to(SAMPLES)))
def test_neither_encoding_nor_where_the_pieces_end_matters(tmp_path, monkeypatch, report):
    whole = read_coverage(report)
    for size, encoding, ending in [(17, "utf-8-sig", "\r\n"), (31, "utf-16", "\r")]:
        monkeypatch.setattr(files, "MEGABYTE", size)
        (tmp_path / "r").write_bytes(
            f"\n{report.read_text()}".replace("\n", ending).encode(encoding)
        )
        assert read_coverage(tmp_path / "r") == whole


@pytest.mark.parametrize("report", REPORTS, ids=lambda path: str(path.relative_to(SAMPLES)))
def test_a_damaged_report_is_read_or_refused_and_half_of_one_is_refused(tmp_path, report):
    chance, text = random.Random(report.name), report.read_text()
    (tmp_path / "r").write_text(text[: len(text) // 2])
    with pytest.raises(CannotMeasure, match="is not a coverage report"):
        read_coverage(tmp_path / "r")
    for _ in range(60):
        at = chance.randrange(len(text))
        noise = chance.choice(["", '"', "-", "null", "9" * 30, "[", "1.5", "<"])
        (tmp_path / "r").write_text(text[:at] + noise + text[at + chance.choice([0, 1, 9]) :])
        try:
            coverage = read_coverage(tmp_path / "r")
        except CannotMeasure:
            continue
        assert all(count >= 0 for file in coverage.files.values() for count in file.hits.values())


@pytest.mark.parametrize(
    "content",
    [
        '{"type": "llvm.coverage.json.export", "data": [{"files": [{"filename": "a", "summary": {}}]}]}',
        '{"RSpec": {"coverage": {"a.rb": {"branches": {}}}, "timestamp": 1}}',
        '<report name="of something else"><finding/></report>',
    ],
)
def test_a_summary_is_refused(tmp_path, content):
    (tmp_path / "r").write_text(content)
    with pytest.raises(CannotMeasure, match="is not a coverage report"):
        read_coverage(tmp_path / "r")


@pytest.mark.parametrize("name", [".resultset.json", "coverage.json"])
def test_simplecov(tmp_path, name):
    report = RESULT_SET.with_name(name)
    expected = {
        "Tray.fill": ENTERED,
        "build": ENTERED,
        "spill": ENTERED,
        "drain": NEVER,
        "label": NEVER,
        # The line of a one-line method runs when the method is defined.
        "tiny": UNKNOWN,
        "short": UNKNOWN,
        "hidden": ENTERED if report == RESULT_SET else UNKNOWN,
        # Its file was tracked, and no run saw it load.
        "rest": UNKNOWN,
        "ghost": LOST,
    }
    expect(report, SAMPLES / "ruby", expected)
    write_files(tmp_path, {"lib/tray.rb": "\n\n" + (SAMPLES / "ruby/lib/tray.rb").read_text()})
    expect(report, tmp_path, {"fill": UNKNOWN, "drain": UNKNOWN})


def test_phpunit_lists_only_the_lines_of_plain_functions():
    expected = {"weigh": ENTERED, "measure": NEVER, "hidden": UNKNOWN}
    expect(SAMPLES / "php/clover.xml", SAMPLES / "php", expected)
