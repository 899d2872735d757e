"""Zig. Its tests are not compared."""

from tallygate.analysis.language import Language

LANGUAGES = (
    Language(
        name="zig",
        family="zig",
        suffixes=(".zig",),
        grammar="tree_sitter_zig:language",
        comments="c",
        tests_beside_code=True,
    ),
)
