"""The frameworks of C, read with the grammar of C++."""

from tallygate.languages.c import dialect
from tallygate.languages.cpp import lowering


class Lowering(dialect.Lowering, lowering.Lowering):
    recipes = lowering.Lowering.recipes | dialect.Lowering.recipes
