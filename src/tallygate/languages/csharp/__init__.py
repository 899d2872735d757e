"""C#."""

from tallygate.analysis.language import Language

LANGUAGES = (
    Language(
        name="csharp",
        family="csharp",
        suffixes=(".cs",),
        grammar="tree_sitter_c_sharp:language",
        comments="c",
        overloads=True,
        promises=True,
        inline_tests=rb"\[(Fact|Theory|Test)",
    ),
)
