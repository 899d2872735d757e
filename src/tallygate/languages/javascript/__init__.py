"""JavaScript and TypeScript, which have three grammars and one way of writing tests."""

from dataclasses import replace

from tallygate.analysis.language import Language

_JAVASCRIPT = Language(
    name="javascript",
    family="javascript",
    suffixes=(".js", ".jsx", ".mjs", ".cjs"),
    grammar="tree_sitter_javascript:language",
    comments="javascript",
    queries=(".", "javascript"),
    ported_from=(".js", ".jsx"),
    lone_function="function f() {{ {body}\n}}",
    promises=True,
)
_TYPESCRIPT = replace(
    _JAVASCRIPT,
    name="typescript",
    suffixes=(".ts", ".mts", ".cts"),
    grammar="tree_sitter_typescript:language_typescript",
    queries=(".", "typescript"),
    declarations_only=(".d.ts",),
)
_TSX = replace(
    _TYPESCRIPT, name="tsx", suffixes=(".tsx",), grammar="tree_sitter_typescript:language_tsx"
)

LANGUAGES = (_JAVASCRIPT, _TYPESCRIPT, _TSX)
