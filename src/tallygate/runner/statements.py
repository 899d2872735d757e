"""The statements on some lines of a file, and a copy of the file that notes when they run."""

import json
from collections.abc import Iterable
from typing import TYPE_CHECKING

from tallygate.analysis.syntax import Source
from tallygate.core.documents import sha256

if TYPE_CHECKING:
    from tree_sitter import Node

MEASURED = ("python", "javascript", "go")
"""The families of languages whose coverage is measured."""
REWRITTEN = ("javascript", "go")
"""Those whose files are altered for it, which a linter or a test of size or speed may mind."""

_BLOCKS = (
    *("block", "module", "statement_block", "program", "switch_case", "switch_default"),
    "statement_list",
)
_STATEMENTS = ("_statement", "lexical_declaration", "var_declaration", "variable_declaration")
# These declare something or only hold other statements, so that running them says nothing.
_INERT = (
    *("import_statement", "import_from_statement", "future_import_statement", "pass_statement"),
    *("global_statement", "nonlocal_statement", "try_statement", "empty_statement"),
    *("export_statement", "type_alias_statement", "labeled_statement"),
)
_NOTE = """
function __tallygate(line{number}) {{
  try {{
    const all{any} = globalThis, own{any} = __tallygate, node = all.process;
    const test = node.__tallygateTest ?? all.__vitest_worker__?.filepath
      ?? all.expect?.getState?.().testPath ?? (node.env.NODE_TEST_CONTEXT ? node.argv[1] : "");
    if (own[line] === test) return;
    own[line] = test;
    const row = [{path}, line, test].join("\\t") + "\\n";
    node.getBuiltinModule("fs").appendFileSync(node.env.TALLYGATE_OUT + "/hits", row);
  }} catch {{}}
}}
__tallygate(0);
"""
_GO_PACKAGES = ("os", "runtime", "strings", "sync")
# The test is the function that `testing` called. Finding it is slow, so a hot line is given up on.
_GO_NOTE = """
var {name}State = struct {{
	tallygatesync.Mutex
	out  string
	runs map[string]int
}}{{out: tallygateos.Getenv("TALLYGATE_OUT"), runs: map[string]int{{}}}}

func init() {{ {name}("0") }}

func {name}(line string) {{
	state, test := &{name}State, ""
	state.Lock()
	defer state.Unlock()
	if state.runs[line]++; state.runs[line] > 20001 {{
		return
	}} else if state.runs[line] <= 20000 {{
		var callers [256]uintptr
		frames := tallygateruntime.CallersFrames(callers[:tallygateruntime.Callers(2, callers[:])])
		for inner, more := "", true; more; {{
			var frame tallygateruntime.Frame
			if frame, more = frames.Next(); frame.Function == "testing.tRunner" {{
				test = inner
			}}
			own := frame.Function[tallygatestrings.LastIndex(frame.Function, "/")+1:]
			name := tallygatestrings.Split(own+".", ".")[1]
			inner = ""
			if tallygatestrings.HasPrefix(name, "Test") && (frame.File + " ")[0] == '/' {{
				inner = frame.File + "::" + name
			}}
		}}
	}}
	row := {path} + "\\t" + line + "\\t" + test + "\\n"
	if state.runs[row]++; state.runs[row] == 1 {{
		flags := tallygateos.O_WRONLY | tallygateos.O_APPEND | tallygateos.O_CREATE
		if file, err := tallygateos.OpenFile(state.out+"/hits", flags, 0600); err == nil {{
			file.WriteString(row)
			file.Close()
		}}
	}}
}}
"""
NODE_CHECK = (
    """node -e 'process.getBuiltinModule("fs")"""
    """.appendFileSync(process.env.TALLYGATE_OUT + "/hits", "javascript\\t0\\t\\n")' 2>/dev/null"""
)
"""Notes that this Node is new enough for a probed script to say anything."""


def line_of(node: "Node") -> int:
    return node.start_point[0] + 1


def statement_around(node: "Node") -> "Node | None":
    """The innermost one, unless that is a definition or does nothing."""
    while node.parent and node.parent.type not in _BLOCKS:
        node = node.parent
    if not node.type.endswith(_STATEMENTS) or node.type in _INERT:
        return None
    first = node.named_children[0] if node.named_child_count else node
    if node.type == "expression_statement":
        is_bare_type = first.type == "assignment" and not first.child_by_field_name("right")
        calls_super = first.child_count and first.children[0].type == "super"
        if first.type in ("string", "ellipsis", "internal_module") or is_bare_type or calls_super:
            return None
    return node


def statements_on(source: Source, lines: Iterable[int]) -> "dict[int, Node]":
    """By first line. A line of comment, or of nothing but brackets, belongs to no statement."""
    rows, found = source.data.split(b"\n"), {}
    for line in sorted(lines):
        row = rows[line - 1] if 0 < line <= len(rows) else b""
        if not row.strip(b" \t\r()[]{};,:") or row.strip(b" \t\r{}:") in (b"else", b"finally"):
            continue
        point = (line - 1, len(row) - len(row.lstrip()))
        node = source.tree.root_node.descendant_for_point_range(point, (point[0], point[1] + 1))
        if node and node.type != "comment" and (statement := statement_around(node)):
            found[line_of(statement)] = statement
    return found


def probed_source(path: str, source: Source, lines: Iterable[int]) -> bytes:
    """JavaScript, TypeScript or Go with a call before each of these statements. No line moves."""
    statements = statements_on(source, lines)
    if source.language.family == "go":
        # The files of a package share their names.
        name = f"tallygate{sha256(json.dumps(path).encode())[:8]}"
        added = {node.start_byte: f'{name}("{line}");' for line, node in statements.items()}
        imports = "".join(f'; import tallygate{each} "{each}"' for each in _GO_PACKAGES)
        clauses = (n for n in source.tree.root_node.children if n.type == "package_clause")
        added |= {clause.end_byte: imports for clause in clauses}
        ending = _GO_NOTE.format(name=name, path=json.dumps(path, ensure_ascii=False))
    else:
        added = {node.start_byte: f"__tallygate({line});" for line, node in statements.items()}
        is_typed = path.endswith((".ts", ".tsx", ".mts", ".cts"))
        types = {"number": ": number", "any": ": any"} if is_typed else {"number": "", "any": ""}
        ending = _NOTE.format(path=json.dumps(path), **types)
    data = source.data
    for at in sorted(added, reverse=True):
        data = data[:at] + added[at].encode() + data[at:]
    return data + ending.encode(errors="replace")
