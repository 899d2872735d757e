"""Kotlin. Its scripts, which are mostly Gradle's, are read as configuration."""

from tallygate.analysis.language import Language

LANGUAGES = (
    Language(
        name="kotlin",
        family="kotlin",
        suffixes=(".kt",),
        grammar="tree_sitter_kotlin:language",
        comments="c",
        inline_tests=rb"@(Parameterized)?Test\b|\bio\.kotest\.core\.spec\b",
        always_repaired=True,
        rough_grammar=True,
    ),
)
