"""Every language works in everything that parses. A new folder in `languages/` needs a sample."""

import pytest

from support import tallygate
from tallygate.analysis.conventions import conventions_of
from tallygate.analysis.lexer import without_comments
from tallygate.analysis.lowering import lower
from tallygate.analysis.roles import is_code
from tallygate.analysis.syntax import LANGUAGES, parse

# A function with a guard at `{guard}` and room for a line at `{first}`; the guard; an early exit;
# the stem of a test file; and a test with a place for its assertion, and that assertion.
_SCRIPT = (
    "function read(name) {{\n  log(name); // note\n{first}{guard}  return open(name);\n}}\n",
    "  if (!isSafePath(name)) {\n    throw new Error('traversal');\n  }\n",
    "  if (2 > 1) return open(name);\n",
    "files.test",
    "it('reads', () => {{\n  const got = read('a');\n{check}}});\n",
    "  expect(got).toBe(1);\n",
)
SAMPLES = {
    "python": (
        "def read(name):\n    log(name)  # note\n{first}{guard}    return open(name)\n",
        "    if not is_safe_path(name):\n        raise ValueError('traversal')\n",
        "    if 2 > 1:\n        return open(name)\n",
        "test_files",
        "def test_reads():\n    got = read('a')\n{check}",
        "    assert got == 1\n",
    ),
    "javascript": _SCRIPT,
    "typescript": _SCRIPT,
    "tsx": _SCRIPT,
    "go": (
        "package p; func read(name string) error {{\n\tlog(name) // note\n{first}{guard}\treturn open(name)\n}}\n",
        "\tif !isSafePath(name) {\n\t\treturn ErrTraversal\n\t}\n",
        "\tif 2 > 1 {\n\t\treturn open(name)\n\t}\n",
        "files_test",
        'package p\nfunc TestReads(t *testing.T) {{\n\tgot := read("a")\n{check}}}\n',
        "\tassert.Equal(t, 1, got)\n",
    ),
    "rust": (
        "fn read(name: &str) -> Outcome {{\n    log(name); // note\n{first}{guard}    open(name)\n}}\n",
        "    if !is_safe_path(name) {\n        return Err(Traversal);\n    }\n",
        "    if 2 > 1 {\n        return open(name);\n    }\n",
        "tests/files",
        '#[test]\nfn reads() {{\n    let got = read("a");\n{check}}}\n',
        "    assert_eq!(got, 1);\n",
    ),
    "java": (
        "class F {{ int read(String name) {{\n  log(name); // note\n{first}{guard}  return open(name);\n}} }}\n",
        "  if (!isSafePath(name)) {\n    throw new SecurityException();\n  }\n",
        "  if (2 > 1) return open(name);\n",
        "FilesTest",
        'class FilesTest {{\n@Test\nvoid reads() {{\n  int got = read("a");\n{check}}}\n}}\n',
        "  assertEquals(1, got);\n",
    ),
    "csharp": (
        "class F {{ int read(string name) {{\n  Log(name); // note\n{first}{guard}  return Open(name);\n}} }}\n",
        "  if (!IsSafePath(name)) {\n    throw new SecurityException();\n  }\n",
        "  if (2 > 1) return Open(name);\n",
        "FilesTests",
        'public class FilesTests {{\n[Fact]\npublic void Reads() {{\n  var got = read("a");\n{check}}}\n}}\n',
        "  Assert.Equal(1, got);\n",
    ),
    "ruby": (
        "def read(name)\n  log(name) # note\n{first}{guard}  open(name)\nend\n",
        "  unless safe_path?(name)\n    raise SecurityError\n  end\n",
        "  return open(name) if 2 > 1\n",
        "test/files_test",
        'def test_reads\n  got = read("a")\n{check}end\n',
        "  assert_equal 1, got\n",
    ),
    "php": (
        "<?php function read($name) {{\n  log($name); // note\n{first}{guard}  return open($name);\n}}\n",
        "  if (!isSafePath($name)) {\n    throw new SecurityException();\n  }\n",
        "  if (2 > 1) return open($name);\n",
        "tests/FilesTest",
        '<?php\nfunction testReads() {{\n  $got = read("a");\n{check}}}\n',
        "  assertSame(1, $got);\n",
    ),
    "c": (
        "int read(char *name) {{\n  log(name); // note\n{first}{guard}  return open(name);\n}}\n",
        "  if (!is_safe_path(name)) {\n    return -1;\n  }\n",
        "  if (2 > 1) return open(name);\n",
        "tests/test_files",
        'void test_reads(void) {{\n  int got = read("a");\n{check}}}\n',
        "  assert(got == 1);\n",
    ),
    "cpp": (
        "int read(std::string name) {{\n  log(name); // note\n{first}{guard}  return open(name);\n}}\n",
        "  if (!is_safe_path(name)) {\n    throw std::invalid_argument(name);\n  }\n",
        "  if (2 > 1) return open(name);\n",
        "tests/files_test",
        'TEST(Files, Reads) {{\n  int got = read("a");\n{check}}}\n',
        "  EXPECT_EQ(got, 1);\n",
    ),
    "kotlin": (
        "fun read(name: String): Int {{\n  log(name) // note\n{first}{guard}  return open(name)\n}}\n",
        "  if (!isSafePath(name)) {\n    throw SecurityException()\n  }\n",
        "  if (2 > 1) return open(name)\n",
        "FilesTest",
        'class FilesTest {{\n@Test\nfun reads() {{\n  val got = read("a")\n{check}}}\n}}\n',
        "  assertEquals(1, got)\n",
    ),
    "zig": (
        "fn read(name: []const u8) !u8 {{\n    log(name); // note\n{first}{guard}    return open(name);\n}}\n",
        "    if (!isSafePath(name)) {\n        return error.Traversal;\n    }\n",
        "    return open(name);\n",
        "reads",
        'test "reads" {{\n    const got = read("a");\n{check}}}\n',
        "    try expectEqual(1, got);\n",
    ),
}


# Bats is only ever a language of tests.
OF_CODE = [each for each in LANGUAGES if each.name != "bats"]


@pytest.mark.parametrize(
    ("path", "text", "refs"),
    [
        (
            "a.test.ts",
            'describe("cart", () => {\n  it.skip("adds up", async () => {});\n});\n',
            ["cart", "cart.adds up"],
        ),
        (
            "a_spec.rb",
            'RSpec.describe Cart do\n  it "adds up" do\n    a\n  end\nend\n',
            ["Cart", "Cart.adds up"],
        ),
        ("ATest.php", "<?php\nit('adds up', function () {})->skip();\n", ["adds up"]),
        (
            "ATest.kt",
            "class ATest {\n  @Test\n  fun `adds up`() {}\n}\n",
            ["ATest", "ATest.adds up"],
        ),
        ("ASpec.kt", 'class A : FunSpec({\n  test("adds up") { a() }\n})\n', ["A", "A.adds up"]),
        (
            "a_test.cc",
            'TEST_F(Cart, Adds) {}\nTEST_CASE("adds up", "[a]") {}\n',
            ["Cart.Adds", "adds up"],
        ),
        ("test_a.c", "void test_adds(void) {}\nTEST(Cart, Adds) {}\n", ["test_adds", "Cart.Adds"]),
        ("a.bats", 'setup() {\n  :\n}\n@test "adds up" {\n  a\n}\n', ["setup", "adds up"]),
    ],
)
def test_an_outline_lists_tests_by_their_titles(project, path, text, refs):
    project.commit("Start", {path: text})
    assert [each["ref"] for each in tallygate("outline", path, "--json").json["symbols"]] == refs


@pytest.mark.parametrize("language", OF_CODE, ids=lambda each: each.name)
def test_a_language_works_in_every_producer_that_parses(project, tmp_path, language):
    code, guard, leaves, stem, test, check = SAMPLES[language.name]
    path, test_path = f"files{language.suffixes[0]}", stem + language.suffixes[0]
    assert is_code(path)
    assert "note" not in without_comments(path, code)

    project.commit("Read files", {path: code.format(first="", guard="")})
    fixed = {path: code.format(first="", guard=guard), test_path: test.format(check=check)}
    project.commit("Fix path traversal (CVE-2024-12345)", fixed)
    project.commit("Rules", {".tallygate/.keep": ""})
    rule = (
        "rule",
        "add",
        "No opening",
        "--check",
        "forbid_regex:open|Open",
        "--in",
        f"{path}#read",
    )
    assert tallygate(*rule).code == 0
    project.commit("Record the rule")
    head = code.format(first=leaves, guard=guard)
    project.commit("Tidy", {path: head, test_path: test.format(check="")})

    lines = "".join(f"DA:{number},0\n" for number in range(1, head.count("\n") + 1))
    report = tmp_path / "lcov.info"
    report.write_text(f"SF:{path}\nFN:1,read\nFNDA:0,read\n{lines}end_of_record\n")
    (tmp_path / "policy.toml").write_text("[gates.crap]\nmax_production = 1\n")
    flags = ("--coverage", report, "--policy", tmp_path / "policy.toml")
    verdict = tallygate("check", "--base=HEAD~1", "--json", *flags).json
    rules = {each["rule"] for gate in verdict["gates"] for each in gate["findings"]}

    assert {"security-fix-disabled", "crap-threshold-exceeded", "rule-not-followed"} <= rules
    assert verdict["facts"]["coverage"]["count"] >= 1
    assert "read" in tallygate("outline", path).out
    if conventions_of(language):
        assert {"assertion-removed", "no-assertion"} <= rules
    else:
        assert "language-unsupported" in {gap.get("code") for gap in verdict["notEvaluated"]}


def test_go_makes_a_pointer_to_a_value():
    source = parse("a.go", b"package a\n\nvar ten = new(int32(10) + 1)\n")
    assert not source.tree.root_node.has_error
    assert "new(" in lower(source).key
