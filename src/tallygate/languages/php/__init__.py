"""PHP."""

from tallygate.analysis.language import Language

LANGUAGES = (
    Language(
        name="php",
        family="php",
        suffixes=(".php",),
        grammar="tree_sitter_php:language_php",
        comments="php",
    ),
)
