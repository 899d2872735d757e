"""One folder for each language. Nothing outside it lists the languages.

| File | Holds | Gives |
|---|---|---|
| `__init__.py` | `LANGUAGES`, one for each grammar | Parsing |
| `queries/*.scm` | Functions, tests, conditions and regions | Outline, coverage, history, rules |
| `repairs.py` | `repaired`: what to mask for the grammar's sake | Fewer syntax errors |
| `lowering.py` | `Lowering`: how its nodes become terms | Values, conditions, reachability |
| `testing.py` | `CONVENTIONS`: how its tests are found | The comparison of tests |
| `dialect.py` | A `Lowering` into `analysis.dialects` | Frameworks with their own syntax |

Without `testing.py`, a change to its tests is reported as not measured.
"""
