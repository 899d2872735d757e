"""C++, which builds on the folder of C. A `.h` file is read as C++ only among the tests."""

from tallygate.analysis.language import Language

LANGUAGES = (
    Language(
        name="cpp",
        family="cpp",
        suffixes=(".cpp", ".cc", ".cxx", ".hpp", ".hh", ".hxx"),
        grammar="tree_sitter_cpp:language",
        comments="c",
        queries=("../../c/queries", "."),
        inline_tests=rb"(?m)^(TEST(_[FP]|_CASE\w*)?|SCENARIO)\(",
        test_suffixes=(".h",),
        always_repaired=True,
        rough_grammar=True,
    ),
)
