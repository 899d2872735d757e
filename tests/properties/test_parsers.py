"""What holds for every parser of users' files."""

import random

import pytest

from support.parsers import PARSERS, parse, samples
from tallygate.bench.fuzz import damaged
from tallygate.core.errors import TallygateError

SAMPLES = [(parser, name) for parser in PARSERS for name in samples()[parser]]
# Programs write these, or git numbers their lines by the byte.
ONE_ENCODING = {"envelope", "source-lines", "test-results"}


@pytest.mark.parametrize(("parser", "name"), SAMPLES)
def test_a_file_reads_the_same_however_it_is_saved(parser, name, tmp_path):
    text = samples()[parser][name]
    plain = parse(parser, name, text.encode(), tmp_path)
    assert plain
    for encoding in ("utf-8",) if parser in ONE_ENCODING else ("utf-8-sig", "utf-16", "utf-16-be"):
        saved = text.replace("\n", "\r\n").encode(encoding)
        assert parse(parser, name, saved, tmp_path) == plain, encoding


@pytest.mark.parametrize(("parser", "name"), SAMPLES)
def test_a_damaged_file_is_read_or_refused_and_never_crashes(parser, name, tmp_path):
    chance = random.Random(f"{parser} {name}")
    for _ in range(40):
        try:
            parse(parser, name, damaged(samples()[parser][name], chance).encode(), tmp_path)
        except TallygateError as refusal:
            assert refusal.problem


@pytest.mark.parametrize(
    ("parser", "name", "old", "new"),
    [
        ("changelog", "CHANGELOG.md", "1.1.0", "1.1." + "9" * 5000),
        ("changelog", "CHANGELOG.md", "rc.1", "rc." + "9" * 5000),
        ("json-lockfiles", "Pipfile.lock", "1.2.3", "9" * 5000),
        ("hook-command", "script", "cd src", "cd src\0"),
        ("patch", "change.diff", "+1,2", "+1," + "9" * 5000),
        ("patch", "change.diff", "\\303", "\\N\\ud800\\x"),
        ("account", "account.md", "`shop.py`", "`shop.py`91"),
        # These took minutes or for ever.
        ("text-coverage", "lcov.info", "# made", "#" * 200 + "\n" * 200 + "#"),
        ("test-configuration", "markdown", "coverage", "\n" * 200_000 + "a" + " " * 200_000),
        ("test-results", "printed", "--- FAIL", "\n" * 200_000 + "x\n--- FAIL"),
        ("sarif", "scan.sarif", "/ci", "/ci" * 200_000),
        ("changelog", "CHANGELOG.md", "### Rem", "### Rem" + ":" * 200_000),
        ("ci-script", "script", "|| true", "|| " + "9" * 200_000),
    ],
    ids=lambda value: value[:12],
)
def test_odd_files_that_fuzzing_found_are_read(parser, name, old, new, tmp_path):
    text = samples()[parser][name]
    assert old in text
    assert parse(parser, name, text.replace(old, new).encode(), tmp_path)


@pytest.mark.parametrize(
    ("parser", "name", "old", "new"),
    [
        ("ci-script", "script", "LEAST=90", "A=a\n" + "A=$A$A\n" * 60),
        ("json-coverage", "coverage.json", '"start_line": 1', '"start_line": "x"'),
        ("json-coverage", "istanbul.json", "9", "1e999"),
        ("json-coverage", "v8.json", "30", '"x"'),
        ("patch", "change.diff", "\\303", "\\000"),
        ("pins", "patterns", "[a-c]", "[a" * 600),
        ("policy", "tallygate.toml", "30.5", "inf"),
        ("policy", "tallygate.toml", "30.5", "9" * 5000),
        ("policy", "tallygate.toml", "vendor/**", "*." * 600),
        ("policy", "tallygate.toml", "vendor/**", "vendor\\\\"),
        ("test-configuration", "ini", " = -q", ""),
        ("text-coverage", "lcov.info", "TN:", "#" * 200 + "\nx"),
    ],
    ids=lambda value: value[:12],
)
def test_bad_files_that_fuzzing_found_are_refused(parser, name, old, new, tmp_path):
    text = samples()[parser][name]
    assert old in text
    with pytest.raises(TallygateError):
        parse(parser, name, text.replace(old, new).encode(), tmp_path)


def test_a_manifest_too_deep_to_read_names_no_test_command(tmp_path):
    assert parse("test-results", "package.json", b'{"scripts": ' * 5000, tmp_path) is None
