"""Python."""

from tallygate.analysis.language import Language

LANGUAGES = (
    Language(
        name="python",
        family="python",
        suffixes=(".py", ".pyi"),
        grammar="tree_sitter_python:language",
        comments="python",
        declarations_only=(".pyi",),
        lone_function="def f():\n{indent}{body}\n",
        indented=True,
        class_scopes=True,
        redefines=True,
    ),
)
