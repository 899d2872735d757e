"""Go."""

from tallygate.analysis.language import Language

LANGUAGES = (
    Language(
        name="go",
        family="go",
        suffixes=(".go",),
        grammar="tree_sitter_go:language",
        comments="c",
        trailing_errors=True,
    ),
)
