"""Java."""

from tallygate.analysis.language import Language

LANGUAGES = (
    Language(
        name="java",
        family="java",
        suffixes=(".java",),
        grammar="tree_sitter_java:language",
        comments="c",
        overloads=True,
        inline_tests=rb"@(Parameterized)?Test\b",
    ),
)
