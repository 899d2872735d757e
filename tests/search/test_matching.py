import random
import re
import shutil

import pytest

from support import IN_CI, tallygate
from tallygate.bench.search import agreement
from tallygate.core.errors import UsageError
from tallygate.search.indexing import index, segment
from tallygate.search.indexing.trigrams import folded, plan_of
from tallygate.search.matching.matcher import Matcher
from tallygate.search.query import Query
from tallygate.search.searcher import Searcher


def lines_of(pattern, text):
    return [line.number for line in Matcher(Query(pattern, regex=True)).lines(text.encode())]


@pytest.mark.skipif(not shutil.which("rg") and not IN_CI, reason="needs ripgrep")
@pytest.mark.parametrize("editing", [False, True])
def test_lines_equal_ripgreps(project, monkeypatch, editing):
    monkeypatch.setattr(index, "LOOSE_TEXTS", 3)
    agreement.add_awkward_files(project.root, random.Random(2), 60)
    project.commit("Start")
    with Searcher(project.root, watch=True) as searcher:
        results = list(agreement.compare(project.root, searcher, 2, 64, editing=editing))
    assert [(query, lines) for _, query, _, lines in results if lines] == []
    assert sum(count > 0 for _, _, count, _ in results) > 20


@pytest.mark.parametrize(
    ("pattern", "text", "expected"),
    [
        (r"\bcaf\b", "café\ncaf é\n", [2]),
        (r"\bécole\b", "lécole\nune école\n", [2]),
        (r"é\B", "é \néa\n", [2]),
        (r"^\w+$", "привет\nдва слова\n", [1]),
        (r"^\d\s\S$", "٣\u00a0é\n3\vx\n3 \u2003\n", [1, 2]),
        (r"[\w-]{3}", "é-é\né é\n", [1]),
        (r"[\s-x]", "é-\néa\n", [1]),
        (r"^[^\W\d]$", "é\n٣\n—\n", [1]),
        (r"a\sb|a[^x]b|(?s:a.b)", "a\nb\n", []),
        (r"\Ab\z", "a\nb\nc\n", [2]),
        (r"(?-m)^b$", "a\nb\nc\n", [2]),
        (r"^$", "a\n\n", [2]),
        (r"x*", "", []),
        (r"\Qa.b\E+", "a.bb\naxb\n", [1]),
        (r"(?P<n>\x41|\x{e9})\101[]x]", "éA]\nAA\n", [1]),
        (r"a{01}", "a\na{01}\n", [2]),
    ],
)
def test_what_patterns_mean(pattern, text, expected):
    assert lines_of(pattern, text) == expected


@pytest.mark.parametrize(
    "pattern",
    [
        r"\bkelvin\b",
        "(?i)kelvin",
        "(?i:k)elvin",
        "kelvin|sun",
        "^straße.*",
        "kelvinx?$",
        "(café)*a",
    ],
)
def test_following_a_literal_finds_the_same_lines(pattern):
    rng, query = random.Random(4), Query(pattern, regex=True)
    words = ("kelvin", "Kelvin", "\u212aelvin", "sun", "straße", "café", " ", "\n", "\n")
    text = "".join([*rng.choices(words, k=900), "\n"]).encode()
    assert list(Matcher(query, hurry=True).lines(text)) == list(Matcher(query).lines(text)) != []


@pytest.mark.parametrize(
    "pattern",
    [
        "(",
        "(?=a)",
        r"(a)\1",
        r"a\nb",
        r"\x0d",
        r"\C",
        "a{,3}",
        "",
        "a" * 5000,
        "(" * 200 + ")" * 200,
    ],
    ids=lambda pattern: pattern[:8],
)
def test_a_pattern_that_cannot_be_used_is_refused(project, pattern):
    project.write({"a.txt": "a\n"})
    result = tallygate("search", "--regex", pattern)
    assert (result.code, result.out, result.err.count("\n")) == (1, "", 1)


def test_a_pattern_that_makes_other_engines_backtrack_ends():
    assert lines_of(r"\b(é+)+\b$", "é" * 5000 + "!\n") == []


def random_pattern(rng, depth=0):
    def atom():
        if depth < 1 and rng.random() < 0.2:
            return rng.choice(("(", "(?:", "(?i:")) + random_pattern(rng, depth + 1) + ")"
        return rng.choice((*"aaabbbéÉK ", "ab", "bab", "aab", ".", "[ab]", r"\w", r"\W", r"\x61"))

    def piece():
        if rng.random() < 0.1:
            return rng.choice((r"\b", "^", "$"))
        return atom() + rng.choice(("",) * 9 + ("*", "+", "?", "{2}", "{0,2}", "{1,}", "+?"))

    branches = rng.choice((1, 1, 2))
    return "|".join("".join(piece() for _ in range(rng.randint(1, 5))) for _ in range(branches))


def test_random_patterns_agree_with_python_and_the_index_never_rules_out_a_match():
    rng = random.Random(3)
    lines = ["".join(rng.choices("aaabbbAéÉk\u212a ", k=rng.randrange(9))) for _ in range(150)]
    texts = {f"{number:064x}": f"{line}\n".encode() for number, line in enumerate(lines)}
    built = segment.Segment("", segment.build("0" * 64, texts | {"f" * 64: b"z" * 100_000}))
    narrowed = 0
    for _ in range(250):
        pattern, caseless = random_pattern(rng), rng.random() < 0.3
        matcher = Matcher(Query(pattern, regex=True, ignore_case=caseless))
        found = {line.number - 1 for line in matcher.lines(b"".join(texts.values()))}
        python = re.compile(pattern, re.IGNORECASE * caseless)
        assert found == {n for n, line in enumerate(lines) if python.search(line)}, pattern
        candidates = set(built.candidates(plan_of(matcher.needs)))
        assert found <= candidates, pattern
        narrowed += len(candidates) < len(lines)
    assert narrowed > 50


def test_any_string_is_a_pattern_or_is_refused():
    rng = random.Random(4)
    parts = [*"()[]{}|*+?^$.\\-,:aé1", "(?i)", "(?", r"\Q", r"\E", r"\b", r"\p", "[:alpha:]", r"\x"]
    accepted = 0
    for _ in range(3000):
        try:
            lines_of("".join(rng.choices(parts, k=rng.randint(1, 6))), "aé1\n")
            accepted += 1
        except UsageError:
            continue
    assert accepted > 500


def test_the_index_folds_together_all_that_re2_does():
    cased = [c for c in map(chr, range(0x250, 0x2200)) if c.lower() != c or c.upper() != c]
    alphabet = [*cased, *"kKsSßẞµÅåÿŸiIİ\u0131\u2126\u212a\u212b\ua7cb\ua7dc\u0264\u019b"]
    text = "".join(f"{character}\n" for character in alphabet).encode()
    for character in alphabet:
        lines = Matcher(Query(character, ignore_case=True)).lines(text)
        assert {folded(line.text) for line in lines} == {folded(character.encode())}


SOURCES = {
    "a.py": "# hit\nx = 'hit'\nhit()\ny = f'{hit}'\n",
    "a.js": "/* hit */\nx = `hit`\nhit()\ny = `${hit}`\n",
    "a.ts": "// hit\nx = 'hit'\nhit()\nlet y: hit\n",
    "a.tsx": "// hit\nx = 'hit'\nhit()\ny = <a b={hit} />\n",
    "a.go": "package a // hit\nvar x = `hit`\nvar y = hit()\nvar z hit\n",
    "a.rs": '/// hit\nconst X: &str = r"hit";\nfn hit() {}\nuse hit;\n',
    "A.java": 'class A { // hit\nString x = "hit";\nvoid hit() {}\nint hit; }\n',
    "A.cs": 'class A { // hit\nstring x = @"hit";\nvoid hit() {}\nstring y = $"{hit}"; }\n',
    "a.zig": '// hit\nconst x = "hit";\nfn hit() void {}\nconst y = hit;\n',
}


@pytest.mark.parametrize(("kind", "lines"), [("comment", [1]), ("string", [2]), ("code", [3, 4])])
def test_kinds_in_every_language(project, kind, lines):
    project.write(SOURCES)
    reply = tallygate("search", "hit", "--kind", kind, "--json").json
    found = [(match["file"], match["line"]) for match in reply["matches"]]
    assert found == [(file, line) for file in sorted(SOURCES) for line in lines]
    assert reply["complete"]


def test_any_occurrence_on_a_line_counts_for_its_kind(project):
    project.write({"a.py": "\ufeffé = 'é hit'; hit()  # hit\r\n'hit'; hité\r\n", "a.md": "hit\n"})
    reply = tallygate("search", r"\bhit\b", "--regex", "--kind", "code", "--json").json
    assert [(match["file"], match["line"]) for match in reply["matches"]] == [("a.py", 1)]
    assert reply["complete"]


def test_a_match_whose_kind_is_unknown_makes_the_search_partial(project):
    project.write({"a.lua": "hit\n", "b.py": "def (hit\n", "c.lua": "miss\n"})
    result = tallygate("search", "hit", "--kind", "code", "--json")
    assert (result.code, result.json["complete"]) == (2, False)
    assert result.json["certificate"]["skipped"] == [
        {"file": "a.lua", "reason": "unclassified"},
        {"file": "b.py", "reason": "unclassified"},
    ]
