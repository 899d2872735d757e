"""Rust."""

from tallygate.analysis.language import Language

LANGUAGES = (
    Language(
        name="rust",
        family="rust",
        suffixes=(".rs",),
        grammar="tree_sitter_rust:language",
        comments="c",
        inline_tests=rb"#\[(\w+::)*(test|rstest)\b",
        tests_beside_code=True,
        tail_returns=True,
    ),
)
