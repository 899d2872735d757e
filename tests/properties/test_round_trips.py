"""What another program writes from random data is read back as that data."""

import json
import random
import shlex

import pytest
import yaml

from tallygate.analysis.lexer import code_lines
from tallygate.core.formats import load_yaml
from tallygate.harness.patches import parse_patch
from tallygate.producers.claims.running.commands import words_of
from tallygate.producers.coverage.readers import read_coverage
from tallygate.producers.tests.config.documents import load

AWKWARD = [
    "a",
    "on",
    "1.10",
    "é 日本",
    "// x",
    "/* y */",
    "#",
    "a: b",
    ",]",
    '"',
    "'",
    "\\",
    "-- x",
]


def document(chance, depth=3):
    if not depth or chance.random() < 0.2:
        return chance.choice(AWKWARD)
    keys = chance.sample(AWKWARD, chance.randrange(4))
    made = {key: document(chance, depth - 1) for key in keys}
    # A list that holds one object twice is written with an alias.
    return made if chance.random() < 0.5 else [*made.values()] * 2


def test_yaml_in_any_style():
    chance = random.Random(1)
    for _ in range(60):
        documents = [document(chance) for _ in range(chance.randrange(3))]
        flow = chance.choice([True, False, None])
        assert load_yaml(yaml.safe_dump_all(documents, default_flow_style=flow)) == documents


def test_json_with_comments_and_trailing_commas():
    chance = random.Random(2)
    for _ in range(100):
        data = {"a": document(chance)}
        comments = ["", " // it's \"", ' /* ,] " */']
        lines = [line + chance.choice(comments) for line in json.dumps(data, indent=1).split("\n")]
        assert load("json", "a.json", "\n".join([*lines[:-1], ",}"]).encode()) == data


def test_quoted_words_of_a_command():
    chance = random.Random(3)
    for _ in range(100):
        words = ["git", *chance.sample(AWKWARD, 4)]
        assert words_of(shlex.join(words)) == words


def test_comments_go_and_strings_that_look_like_them_stay():
    chance = random.Random(4)
    for path, mark in [("a.py", "#"), ("a.js", "//"), ("a.go", "//")] * 20:
        code = [f"f({json.dumps(word)}) " for word in chance.sample(AWKWARD, 5)]
        text = "".join(f"{line}{mark} {chance.choice(AWKWARD)}\n" for line in code)
        assert code_lines(path, text) == code


def test_a_patch_from_git(project):
    chance = random.Random(5)
    words = [*AWKWARD, "++ y", "@@ -1 +1 @@", "diff --git a/x b/x", ""]
    names = ["plain.py", "with space.py", "é.py", 'quote"', "back\\slash", "tab\t.py", "a/b/c.py"]
    sides = [{n: [*chance.choices(words, k=9), str(side)] for n in names} for side in (0, 1)]
    for side in sides:
        project.commit("Work", {name: "\n".join(lines) + "\n" for name, lines in side.items()})
    files = parse_patch(project.git("diff", "--no-renames", "-U99", "HEAD~1") + "\n")
    read = {file.new_path: file.hunks[0].sides for file in files}
    assert read == {name: (sides[0][name], sides[1][name]) for name in names}


WRITERS = {
    "lcov": lambda hits: "".join(
        ["SF:a.js\n", *(f"DA:{line},{count}\n" for line, count in hits), "end_of_record\n"]
    ),
    "cobertura": lambda hits: (
        '<coverage><class filename="a.js"><lines>{}</lines></class></coverage>'.format(
            "".join(f'<line number="{line}" hits="{count}"/>' for line, count in hits)
        )
    ),
    "istanbul": lambda hits: json.dumps(
        {
            "a.js": {
                "fnMap": {},
                "f": {},
                "statementMap": {n: {"start": {"line": hit[0]}} for n, hit in enumerate(hits)},
                "s": {n: hit[1] for n, hit in enumerate(hits)},
            }
        }
    ),
}


@pytest.mark.parametrize("form", WRITERS)
def test_counts_of_lines_add_up_in_any_order(form, tmp_path):
    chance = random.Random(6)
    for _ in range(30):
        hits = [(chance.randint(1, 9), chance.choice([0, 0, 1, 10**9])) for _ in range(12)]
        (tmp_path / "report").write_text(WRITERS[form](hits))
        total = {line: sum(n for at, n in hits if at == line) for line, _ in hits}
        assert read_coverage(tmp_path / "report").files["a.js"].hits == total
