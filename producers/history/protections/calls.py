"""Calls: those into the project are followed, and the others are the operations."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from tallygate.analysis.logic import FORMULAS, every, opposite, some
from tallygate.analysis.project import Project, Unit
from tallygate.analysis.symbolic import Input, Value, has_input, value
from tallygate.analysis.terms import NOTHING, Definition, Term, names
from tallygate.analysis.walk import Place
from tallygate.producers.history.protections.atoms import (
    atom,
    compared,
    formula_of,
    operands,
    succeeded,
    without_context,
)
from tallygate.producers.history.protections.control import Frame, Leaving, asserted
from tallygate.producers.history.protections.expressions import Expressions
from tallygate.producers.history.protections.settings import Found, named
from tallygate.producers.history.protections.trace import Guard, Operation, Trace
from tallygate.producers.history.protections.values import is_failure, kind_of, sink_of
from tallygate.producers.history.protections.vocabulary import (
    families_named,
    is_listed,
    meaning,
    names_in,
    plain,
    says,
)

DEEPEST = 5
"""Calls are followed this deep, and through at most two functions that the change leaves alone."""

_DEEPEST_UNCHANGED, _LONGEST_UNCHANGED = 2, 60
_QUANTIFIERS = {"any": some, "some": some, "anymatch": some, "exists": some}
_QUANTIFIERS |= {"all": every, "every": every, "allmatch": every}
_ITERATORS = {"each", "foreach", "map", "select", "filter", "flatmap", "eachwithindex", "where"}
_GATEKEEPERS = frozenset({"signature", "access"})


class Closure(Value):
    """An inner function, with the variables that it can see."""

    __slots__ = ("frame", "function", "is_walked", "seen")

    def __init__(self, function: Definition, seen: Mapping[str, Term], frame: Frame) -> None:
        super().__init__("func")
        self.function, self.seen, self.frame, self.is_walked = function, seen, frame, False


class Calls(Expressions):
    def __init__(self, project: Project, unit: Unit, is_changed: Callable[[Unit], bool]) -> None:
        super().__init__(project, unit)
        self._is_changed = is_changed
        self._closures: list[Closure] = []
        self._inside: list[Definition] = []

    def run(self, parameters: Sequence[str], *, with_defaults: bool) -> Trace:
        """`parameters` are the names to use, so that renaming one changes no value."""
        unit = self.frame.unit
        for parameter, name in zip(unit.function.parameters, parameters, strict=True):
            self._declare(parameter, name, with_defaults)
        self._decorate([*unit.inherited, *unit.function.decorators])
        self._results(self._body(unit.function), unit.function)
        return self.trace

    def _declare(self, parameter: Term, name: str, with_defaults: bool) -> None:
        target, default = parameter.kids
        if target.op == "name":
            self.here.values[target.text] = Input("name", "self" if name == "cls" else name)
            if default.key in ("true", "false"):
                self.trace.defaults.add(name)
                if with_defaults:
                    self.here.values[target.text] = self.evaluate(default)
            return
        self.here.values.update({each: Input("name", each) for each in sorted(names(target))})
        for each in target.walk():
            if each.op == "object_assignment_pattern":
                self._declare(each, each.kids[0].text, with_defaults)

    def _decorate(self, decorators: Sequence[Term]) -> None:
        for decorator in decorators:
            call = decorator if decorator.op == "call" else Term("call", "", [decorator])
            call = Term("call", "", call.kids, decorator.line)
            self.note(named(call), call, call)
            made = self.made("call", call, [call.kids[0], *map(self.evaluate, call.kids[1:])])
            spoken = [call.dotted, *self._told_by(call.kids[0])]
            spoken += [each.dotted for each in call.walk() if each.op in ("name", "attr")]
            if not named(call) and (families_named(spoken) or says("step", call.last_name)):
                self._passed(made, call, spoken)

    def _passed(self, made: Term, source: Term, spoken: Sequence[str]) -> None:
        words = [Term("name", each) for each in spoken]
        self.demand(atom("passed", made), Term("list", "", words, source.line))

    def _told_by(self, name: Term) -> list[str]:
        """The words of the function or class that a name stands for."""
        if name.op not in ("name", "attr"):
            return []
        units = self.project.functions(self.frame.unit, name)[:1]
        return [
            word
            for unit in units
            if unit.function.source.count("\n") <= _LONGEST_UNCHANGED
            for each in unit.function.body.walk()
            if (
                each.op in ("throw", "return", "call") and (each.op != "call" or not each.arguments)
            )
            or (each.op == "call" and (is_failure(each) or families_named([each.dotted])))
            for word in names_in(each)
        ]

    # Bodies.

    def _body(self, function: Definition) -> list[Leaving]:
        """Walks a function, and gives the ways in which it returns."""
        since, known = len(self.leavings), len(self._closures)
        self._inside.append(function)
        body, self.statement = function.body, function.body
        last = self.evaluate(body)
        is_value = body.op != "block" or self.frame.unit.module.language.tail_returns
        end = body.kids[-1] if body.op == "block" and body.kids else body
        here, last = self.here, last if is_value and function.source else NOTHING
        self.leave("return", Term("list", line=end.line or function.line), last, is_failure(last))
        returns = [each for each in self.leavings[since:] if each.exit != "throw"]
        for closure in self._closures[known:]:
            name = closure.function.text
            is_used = not name or closure.function.decorators or function.mentions[name]
            if is_used and not closure.is_walked:
                self.here = replace(here, state="live")
                self._call_back(closure, "")
        self._inside.pop()
        return returns

    def _results(self, returns: list[Leaving], function: Definition) -> None:
        """What a function gives its caller is an operation too. A test's is its `true`."""
        answers = [each for each in returns if each.result is not NOTHING]
        route = self.frame.route
        if answers and _is_test(function.text, [each.result for each in answers]):
            accepts = formula_of(self._chained(returns, 0))
            accepts = opposite(accepts) if says("negative", function.text) else accepts
            sites = tuple(dict.fromkeys(each.sites[0] for each in returns[::-1]))
            guards = [each for each in returns[-1].guards if each.exit == "throw"]
            guards.append(Guard(accepts, sites, (function.text,), refuses=True))
            made = Operation("return", Value("return", "", [NOTHING]), (*guards,), sites, route)
            self.trace.operations += [made] if accepts.key != "false" else []
            return
        has_values = any(
            each.result.key not in ("", "null") for each in returns if not each.refuses
        )
        for each in returns:
            if not (each.refuses or (has_values and each.result.key in ("", "null", "false"))):
                term = Value("return", "", [each.result], each.sites[0])
                self.trace.operations.append(
                    Operation("return", term, each.guards, each.sites, route)
                )

    def _chained(self, returns: list[Leaving], depth: int) -> Term:
        """One value for all the returns of a function."""
        result = returns[-1].result if returns else NOTHING
        for each in reversed(returns[:-1]):
            causes = [g for g in each.guards[depth:] if g.exit not in ("throw", "return")]
            test = every(guard.formula for guard in causes)
            site = causes[-1].sites[0] if causes else each.sites[0]
            result = self._either(test, each.result, result, site) if causes else each.result
        return result

    def _enter(
        self, function: Definition, frame: Frame, seen: Mapping[str, Term], given: Sequence[Term]
    ) -> Term:
        """Follows a call. What it throws also leaves the caller."""
        outer, before, statement, since = self.frame, self.here, self.statement, len(self.leavings)
        self.frame, self.here = frame, Place(dict(seen), guards=before.guards)
        self._pass(function, given)
        self._decorate(function.decorators)
        result = self._chained(self._body(function), len(before.guards))
        self.frame, self.statement = outer, statement
        self.resume(before, since, ("throw",))
        self.leavings[since:] = [each for each in self.leavings[since:] if each.exit == "throw"]
        return result

    def _pass(self, function: Definition, given: Sequence[Term]) -> None:
        ordered = [each for each in given if each.op != "kw"]
        keywords = {each.text: each.kids[0] for each in given if each.op == "kw"}
        for target, default in (each.kids for each in _own_parameters(function)):
            held = keywords.get(target.text) or (ordered.pop(0) if ordered else None)
            if held is None:
                held = Input("name", target.text) if default is NOTHING else self.evaluate(default)
            self.bind(target, held, self.here)
            for each in (kid for kid in target.kids if kid.op == "object_assignment_pattern"):
                found = self.member(held, each.kids[0].text, each)
                is_absent = found.op == "attr" and not has_input(found)
                self.bind(
                    each.kids[0], self.evaluate(each.kids[1]) if is_absent else found, self.here
                )

    def eval_func(self, term: Definition) -> Term:
        closure = Closure(term, self.here.values, self.frame)
        self._closures.append(closure)
        if term.text:
            self.here.values[term.text] = closure
        return closure

    def _call_back(self, closure: Closure, route: str, guards: Sequence[Term] = ()) -> Term:
        """A function that other code calls later, with arguments of its own."""
        closure.is_walked, function = True, closure.function
        if function in self._inside or not self.is_live:
            return closure
        frame, before, statement, since = self.frame, self.here, self.statement, len(self.leavings)
        self.frame = replace(closure.frame, route=route or frame.route)
        self.here = Place(dict(closure.seen), guards=before.guards)
        for parameter in function.parameters:
            self._declare(parameter, parameter.kids[0].text, True)
        self._decorate([*guards, *function.decorators])
        returns = self._body(function)
        if route or function.text:
            self._results(returns, function)
        result = self._chained(returns, len(before.guards))
        del self.leavings[since:]
        self.frame, self.here, self.statement = frame, before, statement
        return closure if route or has_input(result) or result is NOTHING else result

    def _apply(self, closure: Closure, given: Sequence[Term], source: Term) -> Term:
        closure.is_walked = True
        if closure.function in self._inside:
            return self.made("call", source, [Term("name", closure.function.text), *given])
        frame = replace(closure.frame, route=self.frame.route)
        seen = self.here.values if closure.frame.unit is self.frame.unit else closure.seen
        return self._enter(closure.function, frame, seen, given)

    def eval_generator_expression(self, term: Term) -> Term:
        """A list of what it gives: for each item if they are written out, else for one."""
        clause = next((kid for kid in term.kids if kid.op == "for_in_clause"), None)
        if clause is None:
            return NOTHING

        def step(item: Term) -> Term:
            self.bind(clause.kids[0], item, self.here)
            tests = [self.evaluate(kid.kids[0]) for kid in term.kids if kid.op == "if_clause"]
            gives = partial(self.evaluate, term.kids[0])
            return self.branch(every(map(formula_of, tests)), term, gives, lambda: NOTHING)

        return self.made(
            "generated", term, self.for_each(self.evaluate(clause.kids[-1]), term, step)
        )

    eval_list_comprehension = eval_set_comprehension = eval_generator_expression
    eval_dictionary_comprehension = eval_generator_expression

    # Calls.

    def eval_call(self, term: Term) -> Term:
        statement, callee = self.statement, term.kids[0]
        head = callee.kids[0] if callee.op == "generic" else callee
        if meaning("calls", head.last_name) == "aborts" and self._may_abort(head):
            return self.leave("throw", term, term, refuses=True)
        if route := _route_of(term):
            return self._route(term, route)
        self.note(named(head), head, term)
        owner = self.evaluate(head.kids[0]) if head.op == "attr" else None
        given = [self.evaluate(kid) for kid in term.kids[1:]]
        self.statement = statement
        if isinstance(local := self.here.values.get(head.key), Closure):
            return self._apply(local, given, term)
        if local is not None and local.op == "name" and not has_input(local):
            head = local
        if target := self._target(head, given):
            return self._follow(target, owner, given, term)
        if owner is not None:
            callee = self.made("attr", term, [owner], head.text)
        elif head.op != "name" or head.text in self.here.values:
            callee = self.evaluate(head)
        else:
            callee = self.made("name", term, text=head.text)
        made = Value("call", "", [callee, *given], self.site(term))
        return self._standard(made, term) or self._external(made, term)

    def _may_abort(self, head: Term) -> bool:
        owner = head.kids[0].last_name.lower() if head.op == "attr" else ""
        return owner in ("", "sys", "os", "flask", "process", "system", "log", "anyhow", "std")

    def _target(self, head: Term, given: Sequence[Term]) -> Unit | None:
        helpers = self.frame.helpers
        is_local = head.op == "attr" and head.kids[0].key in self.here.values
        is_common = any(
            meaning(each, head.text) for each in ("calls", "sinks", "transforms", "tests")
        )
        if head.op not in ("name", "attr") or len(helpers) >= DEEPEST:
            return None
        if head.key in self.here.values or (is_local and is_common and head.kids[0].key != "self"):
            return None
        found = self.project.functions(self.frame.unit, head)
        if len(found) > 1:
            found = [each for each in found if len(_own_parameters(each.function)) == len(given)]
        if len(found) != 1 or found[0].function in self._inside:
            return None
        if self._is_changed(found[0]):
            return found[0]
        is_short = found[0].function.source.count("\n") <= _LONGEST_UNCHANGED
        unchanged = sum(not self._is_changed(each) for each in helpers)
        return found[0] if is_short and unchanged < _DEEPEST_UNCHANGED else None

    def _follow(self, target: Unit, owner: Term | None, given: list[Term], source: Term) -> Term:
        self.trace.entered.setdefault(target, self.site(source))
        function, calls = target.function, self.sites(source)
        frame = Frame(target, calls, (*self.frame.helpers, target), self.frame.route)
        is_own = owner is None or owner.key == "self"
        seen = {
            k: v for k, v in self.here.values.items() if is_own and k.startswith(("self.", "this."))
        }
        if owner is not None and has_input(owner) and not is_own:
            seen = dict.fromkeys(("self", "this"), owner)
            # A method that extends another type takes its receiver first.
            is_extension = target.module.language.family == "csharp"
            given = (
                [owner, *given] if is_extension and len(function.parameters) > len(given) else given
            )
        result = self._enter(function, frame, seen, given)
        if _wraps(function, result):
            spoken = [target.name, *self._told_by(source.kids[0])]
            found = Found("registration", plain(target.name), families_named(spoken), True)
            self.note(found, self.made("name", source, text=target.name), source)
        return result

    def _route(self, term: Term, route: str) -> Term:
        """`app.get("/notes", signed_in, show)`. What stands before the handler guards only it."""
        before, since, frame = self.here, len(self.leavings), self.frame
        *rest, handler = (each for each in term.kids[2:] if each.op != "kw")
        guards = [each for kid in rest for each in (kid.kids if kid.op == "list" else [kid])]
        while handler.op == "call" and handler.arguments and not self._target(handler.kids[0], []):
            guards.append(
                Term("call", "", [handler.kids[0], *handler.arguments[:-1]], handler.line)
            )
            handler = handler.arguments[-1]
        self.frame = replace(frame, route=route)
        held = self.evaluate(handler)
        if not isinstance(held, Closure) and (target := self._target(handler, [])):
            self.trace.entered.setdefault(target, self.site(term))
            held = Closure(target.function, {}, Frame(target, self.sites(term), (target,)))
        held = next((each for each in held.kids if isinstance(each, Closure)), held)
        if isinstance(held, Closure):
            self._call_back(held, route, guards)
        else:
            self._decorate(guards)
            self.statement = term
            self.operate("route", self.made("route", term, [Term("str", route)]), term)
        del self.leavings[since:]
        self.frame, self.here = frame, before
        return self.evaluate(term.kids[0].kids[0]) if _is_chained_route(term) else NOTHING

    def _standard(self, call: Term, source: Term) -> Term | None:
        """The calls of a language's library that decide a value or a path."""
        name, parts = plain(call.last_name), operands(call)
        closure = next((each for each in call.kids[1:] if isinstance(each, Closure)), None)
        if closure and parts and (name in _QUANTIFIERS or name in _ITERATORS):
            return self._iterate(name, parts[0], closure, source)
        if name in _QUANTIFIERS and len(parts) == 1 and parts[0].op == "generated":
            return _QUANTIFIERS[name](map(formula_of, parts[0].kids))
        if name == "min" and len(parts) == 2:
            low, high = sorted(parts, key=lambda each: not has_input(each))
            return self.made("choice", source, [compared("<=", low, high), low, high])
        if name in ("unwrap", "expect") and call.kids[0].op == "attr":
            return self._unwrapped(call.kids[0].kids[0], source)
        if (kind := meaning("calls", name)) in ("asserts", "denies") and call.arguments:
            formula = formula_of(call.arguments[0])
            is_optional = name == "debugassert" or (name == "assert" and self.language.headers)
            formula = asserted(formula) if is_optional else formula
            self.demand(formula if kind == "asserts" else opposite(formula), source)
            return NOTHING
        if meaning("transforms", name) == "length" and len(parts) == 1:
            return self.made("call", source, [Term("name", "len"), parts[0]])
        return None

    def _iterate(self, name: str, whole: Term, closure: Closure, source: Term) -> Term:
        while kind_of(whole) == "view" and operands(whole) and whole.kids[0].op == "attr":
            whole = operands(whole)[0]

        def step(item: Term) -> Term:
            result = self._apply(closure, [item], source)
            if name in ("filter", "where", "select") and result.op in FORMULAS:
                return self.made("choice", source, [result, item, NOTHING])
            if name in ("filter", "where"):
                return self.made("choice", source, [formula_of(result), item, NOTHING])
            return result

        results = self.for_each(whole, source, step)
        if name in _QUANTIFIERS:
            return _QUANTIFIERS[name](map(formula_of, results))
        return self.made("generated", source, results)

    def eval_tokens(self, term: Term) -> Term:
        """Rust's `vec![0; count]` allocates."""
        made = self.made("call", term, [Term("name", "alloc"), *map(self.evaluate, term.kids)])
        if ";" in term.text:
            self.operate("alloc", made, term)
        return made

    def _unwrapped(self, result: Term, source: Term) -> Term:
        """Rust's `?`. Only the paths that did not fail go on."""
        result = without_context(result)
        is_check = says("step", result.last_name) or families_named(names_in(*result.kids[:1]))
        if result.op == "choice" or is_check:
            self.demand(succeeded(result), source, "return")
        return _inside_result(result)

    def _external(self, call: Term, source: Term) -> Term:
        is_idle, name = source is self.statement, call.last_name
        kids = [self._call_back(k, "") if isinstance(k, Closure) else k for k in call.kids[1:]]
        call = value("call", "", [call.kids[0], *kids], self.site(source))
        if call.op != "call":
            return call
        count = len(self.trace.measures)
        self._note_arguments(call, source)
        kind = meaning("calls", name)
        receiver = source.kids[0].kids[0] if source.kids[0].op == "attr" else NOTHING
        if len(self.trace.measures) > count and is_idle and receiver.key in self.here.values:
            # The object now carries the setting, wherever it is passed.
            self.here.values[receiver.key] = call
        if kind == "mutators" and receiver.op == "name" and receiver.text in self.here.values:
            held = self.here.values[receiver.text]
            if not isinstance(held, Input):
                self.here.values[receiver.text] = self.joined([held, *kids], source)
                kind = "logs"
        if kind in ("chains", "hooks") or (plain(name).startswith("use") and not kids and is_idle):
            self._register(call, source, is_ordered=kind != "hooks")
            return call
        is_quiet = kind in ("quiet", "logs") or kind_of(call) or meaning("tests", name)
        is_work = is_idle and kind_of(call) in ("", "view")
        if kind != "logs" and (sink_of(name, call) or not is_quiet or is_work):
            self.operate(name, call, source)
        spoken = [source.kids[0].dotted]
        if _refuses_by_raising(source, is_idle, self.frame.unit.module.language.family):
            self._passed(call, source, spoken)
        elif families := families_named(spoken) & {"limit", "headers"}:
            self.note(Found("registration", plain(name), families, True), call, source)
        return call

    def _note_arguments(self, call: Term, source: Term) -> None:
        """`setSecure(true)`, and `setFeature(NAME, true)`."""
        given = call.arguments
        if len(given) == 1 and plain(call.last_name) != "verify":
            self.note_setting(call.last_name, given[0], source)
        elif (
            len(given) > 1 and given[-2].op in ("str", "name", "attr") and not has_input(given[-2])
        ):
            self.note_setting(given[-2].text, given[-1], source)
        if plain(call.last_name).startswith("skipbefore") and given:
            families = families_named(names_in(given[0])) & _GATEKEEPERS
            found = Found("exemption", f"skip {given[0].text}", families, False)
            self.note(found if families else None, call, source)

    def _register(self, call: Term, source: Term, *, is_ordered: bool) -> None:
        """`app.use(guard)`. With such a chain, only what is added after it is guarded."""
        typed = source.kids[0].kids[1:] if source.kids[0].op == "generic" else ()
        things = [each for each in (*typed, *source.arguments) if not each.text.startswith("/")]
        for thing in [each for each in things if each.op != "func"] or [source.kids[0]]:
            name = thing.last_name or thing.text
            head = Term("name", name) if thing.op == "str" else thing
            head = head.kids[0] if head.op == "call" else head
            families = families_named([thing.dotted or name, *self._told_by(head)])
            self.note(Found("registration", plain(name), families, True), call, source)
            if is_ordered and families & _GATEKEEPERS:
                made = self.made("call", source, [Term("name", "use"), Term("name", name)])
                self._passed(made, source, [name, *self._told_by(head)])


def _own_parameters(function: Definition) -> list[Term]:
    receivers = ("self", "cls", "self_parameter")
    listed = function.parameters
    first = listed[0].kids[0] if listed else NOTHING
    return listed[1:] if {first.text, first.op} & set(receivers) else listed


def _is_test(name: str, results: list[Term]) -> bool:
    leaves = [each for result in results for each in _leaves(result)]
    is_answer = [each.op in FORMULAS or each.key in ("true", "false") for each in leaves]
    asks = name.endswith("?") or says("question", name)
    is_known = [each.op == "call" and bool(meaning("tests", each.last_name)) for each in leaves]
    if all(answer or known for answer, known in zip(is_answer, is_known, strict=True)):
        return asks or any(is_answer)
    return asks and any(is_answer)


def _leaves(term: Term) -> list[Term]:
    return [e for kid in term.kids[1:] for e in _leaves(kid)] if term.op == "choice" else [term]


def _inside_result(term: Term) -> Term:
    if term.op == "choice":
        good = [each for each in term.kids[1:] if not (is_failure(each) or each.key == "None")]
        if len(good) == 1:
            return _inside_result(good[0])
        return Value("choice", "", [term.kids[0], *map(_inside_result, term.kids[1:])])
    is_wrapped = term.op == "call" and term.last_name in ("Ok", "Some") and term.arguments
    return term.arguments[0] if is_wrapped else term


def _wraps(function: Definition, result: Term) -> bool:
    """Whether a function takes a handler and gives another, as middleware does."""
    inner = result.kids[1] if result.op == "call" and len(result.kids) == 2 else result
    gives = isinstance(inner, Closure) and not (result.kids and has_input(result.kids[0]))
    return gives and bool(function.parameters)


def _route_of(call: Term) -> str:
    given = call.arguments
    if len(given) < 2 or given[0].op != "str" or not is_listed("routes", plain(call.last_name)):
        return ""
    is_path = "/" in given[0].text or given[-1].op == "func"
    is_handler = given[-1].op in ("func", "name", "attr", "call")
    is_client = call.kids[0].op == "attr" and says("clients", call.kids[0].kids[0].last_name)
    return f"{call.last_name} {given[0].text}" if is_path and is_handler and not is_client else ""


def _is_chained_route(call: Term) -> bool:
    return call.kids[0].op == "attr" and call.kids[0].kids[0].op == "call"


def _refuses_by_raising(call: Term, is_idle: bool, family: str) -> bool:
    """Whether a call that the walk cannot follow is a check by its name.

    One that answers with a value protects nothing unless the answer is used.
    """
    name, families = call.last_name, families_named([call.kids[0].dotted])
    if meaning("tests", name) == "verify" and family not in ("go", "rust", "c"):
        return "jwt" in call.dotted.lower() or (is_idle and family == "python")
    if family in ("go", "rust", "c") or meaning("tests", name) or says("question", name):
        return False
    if name.endswith("?") or plain(name) in ("passwordverify", "checkpw", "checkpassword"):
        return False
    is_decoding = plain(name) == "decode" and len(call.kids) > 2 and "signature" in families
    return is_decoding or (says("step", name) and (is_idle or bool(families & _GATEKEEPERS)))
