"""One folder for each language. Nothing outside it lists the languages.

| File | Holds | Gives |
|---|---|---|
| `__init__.py` | `LANGUAGES`, one for each grammar | Parsing |
| `queries/*.scm` | Functions, conditions and regions | Outline, coverage, history, rules |
| `lowering.py` | `Lowering`: how its nodes become terms | Values, conditions, reachability |
| `testing.py` | `CONVENTIONS`: how its tests are written | The comparison of tests |

Without `testing.py`, a change to its tests is reported as not measured.
"""
