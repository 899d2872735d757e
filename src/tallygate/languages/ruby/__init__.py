"""Ruby."""

from tallygate.analysis.language import Language

LANGUAGES = (
    Language(
        name="ruby",
        family="ruby",
        suffixes=(".rb",),
        grammar="tree_sitter_ruby:language",
        comments="hash",
        redefines=True,
        tail_returns=True,
    ),
)
