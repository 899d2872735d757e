"""Starts as `sitecustomize` in a project's Python, which may be old. PYTEST_DONT_REWRITE

It notes which statements run, by compiling a call in before each, so that no file is altered and
other code runs at full speed. Under pytest and unittest it tells the tests apart, and narrows a run
to some of them. The file `plan` beside it says what to do.
"""

# It imports as little as it can, since every process of the project pays for it.
# ruff: noqa: PTH100, PTH118, PTH120, PTH123
# mypy: ignore-errors

import atexit
import builtins
import os
import sys
from importlib.machinery import PathFinder, SourceFileLoader

_HERE = os.path.dirname(os.path.abspath(__file__))
_PLUGINS = "PYTEST_PLUGINS"
# A unittest that a test starts is the test's own affair.
_STEERED = "TALLYGATE_STEERED"
_seen = set()
_plan = {}
# Tests replace these.
_open, _write, _close, _environment = os.open, os.write, os.close, os.environ


def _note(path, line, test=""):
    row = "\t".join((path, str(line), test)) + "\n"
    try:
        file = _open(_plan["hits"], os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        _write(file, row.encode("utf-8", "replace"))
        _close(file)
    except OSError:
        pass


class _Now:
    test = ""


def _hit(path, line):
    if (path, line, _Now.test) not in _seen:
        _seen.add((path, line, _Now.test))
        _note(path, line, _Now.test)


def _probed(data, file, path):
    import ast

    lines, tree = set(_plan["lines"][path]), ast.parse(data, file)
    for node in list(ast.walk(tree)):
        for name in ("body", "orelse", "finalbody"):
            block = getattr(node, name, None)
            if not isinstance(block, list):
                continue
            for at, statement in reversed(list(enumerate(block))):
                is_text = isinstance(statement, ast.Expr) and isinstance(
                    statement.value, ast.Constant
                )
                is_definition = hasattr(statement, "decorator_list")
                if statement.lineno in lines and not is_text and not is_definition:
                    call = ast.parse(f"__tallygate__({path!r}, {statement.lineno})").body[0]
                    for part in ast.walk(call):
                        ast.copy_location(part, statement)
                    block.insert(at, call)
    return tree


def _watch(root):
    watched = {os.path.join(root, path): path for path in _plan["lines"]}
    original = SourceFileLoader.get_code

    def get_code(self, module):
        """No bytecode is kept of a watched file, since a Python without this probe may load it."""
        name = watched.get(os.path.abspath(self.path))
        if not name:
            return original(self, module)
        _note(name, 0)
        return self.source_to_code(_probed(self.get_data(self.path), self.path, name), self.path)

    builtins.__tallygate__ = _hit
    SourceFileLoader.get_code = get_code
    atexit.register(_note_copies)
    _note("python", 0)


def _note_copies():
    """An installed copy of a watched file stands in for the one that is on trial."""
    for module in list(sys.modules.values()):
        # Asking a lazy module for anything would load it.
        file = type(module) is type(sys) and vars(module).get("__file__")
        if isinstance(file, str) and "-packages/" in file:
            tail = "/" + file.rpartition("-packages/")[2]
            for path in _plan["lines"]:
                if ("/" + path).endswith(tail):
                    _note(path, -1)


def _from_root(path):
    return os.path.relpath(str(path), _plan["root"])


def _id_of(item):
    """From the project's root, and without the label of a case, which may be random."""
    return _from_root(item.fspath) + "::" + item.nodeid.partition("::")[2].partition("[")[0]


class _Narrowing:
    def pytest_collection(self):
        _environment[_STEERED] = "1"
        # By now any workers have started. A pytest that a test starts is the test's own affair.
        others = [name for name in _environment.get(_PLUGINS, "").split(",") if name != __name__]
        _environment[_PLUGINS] = ",".join(others)

    def pytest_collection_modifyitems(self, items):
        chosen = set(_plan["tests"])
        if chosen:
            items[:] = [item for item in items if _id_of(item) in chosen]

    def pytest_runtest_logfinish(self):
        _Now.test = ""

    def pytest_runtest_protocol(self, item):
        _Now.test = _id_of(item)


def _is_left_out(path):
    name = _from_root(path)
    is_module = name.endswith(".py") and not name.endswith(("__init__.py", "conftest.py"))
    return True if _plan["files"] and is_module and name not in _plan["files"] else None


class _Files:
    def pytest_ignore_collect(self, collection_path):
        return _is_left_out(collection_path)


def pytest_configure(config):
    config.pluginmanager.register(_Narrowing())
    if int(sys.modules["pytest"].__version__.partition(".")[0]) >= 7:
        config.pluginmanager.register(_Files())
    if _plan["firstFailure"]:
        config.option.maxfail = 1


def _steer_unittest():
    import unittest

    loader, result, chosen = unittest.TestLoader, unittest.TestResult, set(_plan["tests"])
    names_in, start, stop = loader.getTestCaseNames, result.startTest, result.stopTest

    def id_of(kind, method):
        file = getattr(sys.modules.get(kind.__module__), "__file__", None)
        return "::".join((_from_root(file), kind.__name__, method)) if file else ""

    def narrowed(self, kind):
        return [name for name in names_in(self, kind) if not chosen or id_of(kind, name) in chosen]

    def starting(self, test):
        is_plain = isinstance(test, unittest.TestCase) and test._testMethodName != "runTest"
        _Now.test = id_of(type(test), test._testMethodName) if is_plain else ""
        start(self, test)

    def stopping(self, test):
        _Now.test = ""
        stop(self, test)

    loader.getTestCaseNames, result.startTest, result.stopTest = narrowed, starting, stopping


def _run_the_hidden_one():
    """The project, or the system, may have a `sitecustomize` of its own."""
    spec = PathFinder.find_spec(__name__, [each for each in sys.path if each != _HERE])
    if spec and spec.origin and os.path.dirname(spec.origin) != _HERE:
        from importlib.util import module_from_spec

        spec.loader.exec_module(module_from_spec(spec))


def _start():
    import marshal

    with open(os.path.join(_HERE, "plan"), "rb") as file:
        _plan.update(marshal.load(file))
    with open(os.path.join(_HERE, "..", "out", "folder")) as file:
        _plan["root"] = file.read().rstrip("\n")
    _plan["hits"] = os.path.join(_HERE, "..", "out", "hits")
    if _plan["lines"]:
        _watch(_plan["root"])
    if "PYTEST_CURRENT_TEST" not in _environment:
        names = [name for name in _environment.get(_PLUGINS, "").split(",") if name]
        _environment[_PLUGINS] = ",".join(dict.fromkeys([*names, __name__]))
    words = getattr(sys, "orig_argv", [])
    if ("-m", "unittest") in zip(words, words[1:]) and _STEERED not in _environment:  # noqa: B905, RUF007
        _environment[_STEERED] = "1"
        _steer_unittest()
    _run_the_hidden_one()


if __name__ == "sitecustomize":
    _start()
