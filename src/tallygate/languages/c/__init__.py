"""C. A `.h` file is left out, since it may well be C++."""

from tallygate.analysis.language import Language

LANGUAGES = (
    Language(
        name="c",
        family="c",
        suffixes=(".c",),
        grammar="tree_sitter_c:language",
        comments="c",
        headers=(".h",),
        always_repaired=True,
        rough_grammar=True,
    ),
)
