"""Tests in Bats. A shell script is read in this way only if it is a test or a test's helper."""

from tallygate.analysis.language import Language

LANGUAGES = (
    Language(
        name="bats",
        family="shell",
        suffixes=(".bats",),
        grammar="tree_sitter_bash:language",
        comments="hash",
        test_suffixes=(".sh", ".bash"),
        always_repaired=True,
        rough_grammar=True,
    ),
)
