"""A `switch` or a `match` as a chain of `if`, which the walk knows how to follow."""

from tallygate.analysis.terms import NOTHING, SCALARS, TRUE, Term

_CASES = {"switch_case", "switch_default", "switch_block_statement_group", "switch_rule"}
_CASES |= {"switch_section"}


def chain_of_switch(term: Term) -> Term:
    """A case with statements is taken to end there."""
    subject, rest = term.kids[0], NOTHING
    arms: list[tuple[list[Term], list[Term]]] = [([], [])]
    for case in (each for each in term.kids[-1].kids if each.op in _CASES):
        labels, body = _parts_of_case(case)
        arms[-1] = (arms[-1][0] + (labels or [NOTHING]), body)
        arms += [([], [])] if body else []
    for labels, body in sorted(arms, key=lambda arm: NOTHING in arm[0])[::-1]:
        block = Term("block", "", body, term.line)
        if NOTHING in labels:
            rest = block
        elif labels:
            test = Term("bin", "in", [subject, Term("list", "", labels)], labels[0].line)
            rest = Term("if", "", [test, block, rest], labels[0].line)
    return rest


def _parts_of_case(case: Term) -> tuple[list[Term], list[Term]]:
    """The values for which a case runs, none for the default, and its statements."""
    if case.op == "switch_case":
        return [case.kids[0]], list(case.kids[1:])
    heads = [kid for kid in case.kids if kid.op == "switch_label" or kid.op.endswith("pattern")]
    labels = [each for head in heads for each in head.kids]
    return labels, [kid for kid in case.kids if kid not in heads]


def chain_of_match(term: Term) -> Term:
    """Python's statement. A name that a pattern captures is left unbound."""
    subject, rest = term.kids[0], NOTHING
    for case in (each for each in reversed(term.kids[-1].kids) if each.op == "case_clause"):
        test = _fits(subject, case.kids[0])
        for clause in (each for each in case.kids if each.op == "if_clause"):
            test = Term("bin", "and", [test, clause.kids[0]], case.line)
        rest = (
            case.kids[-1]
            if test is TRUE
            else Term("if", "", [test, case.kids[-1], rest], case.line)
        )
    return rest


def _fits(subject: Term, pattern: Term) -> Term:
    kids, line = pattern.kids, pattern.line
    if pattern.op == "case_pattern" and len(kids) < 2:
        return _fits(subject, kids[0]) if kids else TRUE
    if pattern.op == "union_pattern" and kids:
        first, *others = (_fits(subject, kid) for kid in kids)
        for each in others:
            first = Term("bin", "or", [first, each], line)
        return first
    if pattern.op == "dotted_name":
        if len(kids) < 2:
            return TRUE
        pattern = Term("attr", kids[-1].text, [kids[-2]], line)
    elif pattern.op not in SCALARS:
        return Term("instance", "", [subject, pattern], line)
    return Term("bin", "==", [subject, pattern], line)
