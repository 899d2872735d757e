"""Two rounds on the same cases."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from tallygate.bench.rounds.inference import effective_size, paired_difference, sign_flip_test
from tallygate.bench.rounds.record import BEFORE
from tallygate.bench.rounds.scoring import Round, trials
from tallygate.bench.rounds.summaries import rounded
from tallygate.core.documents import Json
from tallygate.core.errors import CannotMeasure

# Precision is left out: two rounds raise different alarms, so its trials are not paired.
_PAIRED = (
    *("accuracy", "recall", "specificity", "abstention"),
    *("pairs-separated", "families-separated"),
)


def shared_cases(first: Round, second: Round) -> tuple[list[str], list[str]]:
    """The cases that are the same in both, and those that are not."""

    def labels(scored: Round) -> dict[str, bool]:
        answers = scored.at(BEFORE)
        return dict(zip(answers["case"], answers["vulnerable"], strict=True))

    def digests(scored: Round) -> dict[str, str]:
        return {case["id"]: case["digest"] for case in scored.design.get("cases", [])}

    ours, theirs = labels(first), labels(second)
    our_files, their_files = digests(first), digests(second)
    changed = {
        name for name in our_files.keys() & their_files if our_files[name] != their_files[name]
    }
    same = {name for name in ours.keys() & theirs if ours[name] == theirs[name]} - changed
    return sorted(same), sorted((ours.keys() | theirs) - same)


def differences(first: Round, second: Round, only: str | None = None) -> pd.DataFrame:
    """At every stage that both have, or at the one stage `only`."""
    shared, _ = shared_cases(first, second)
    if not shared:
        raise CannotMeasure("the rounds have no case in common", "Run both on the same cases.")
    ours, theirs = (within(scored, shared) for scored in (first, second))
    return pd.DataFrame(
        {"first_adjudicator": first.label, "second_adjudicator": second.label, "stage": stage} | row
        for stage in first.stages
        if stage in second.stages and only in (None, stage)
        for row in _differences(_rates(ours.at(stage)), _rates(theirs.at(stage)))
    )


def within(scored: Round, cases: list[str]) -> Round:
    """A pair or a family that has lost a member can no longer be separated."""
    kept = scored.answers["case"].isin(cases)
    answers = scored.answers[kept]
    whole = ~answers["pair"].isin(scored.answers.loc[~kept, "pair"])
    answers = answers.assign(pair=answers["pair"].where(whole))
    pairs = set(answers["pair"].dropna())
    described = [
        case if case["pair"] in pairs else case | {"pair": None}
        for case in scored.cases
        if case["id"] in cases
    ]
    return replace(scored, answers=answers, cases=described)


def _rates(answers: pd.DataFrame) -> pd.DataFrame:
    units = trials(answers).groupby(["metric", "unit"], as_index=False)
    return units.agg(rate=("hit", "mean"), cluster=("cluster", "first"))


def _differences(ours: pd.DataFrame, theirs: pd.DataFrame) -> Iterator[Json]:
    both = ours.merge(theirs, on=["metric", "unit"], suffixes=("", "_second"))
    for metric in _PAIRED:
        units = both[both["metric"] == metric]
        if units.empty:
            continue
        first, second = units["rate"], units["rate_second"]
        clusters = (first - second).groupby(units["cluster"])
        sums = clusters.sum().round(9)
        low, high = paired_difference(
            list(first), list(second), effective_size(list(clusters.size()))
        )
        figures = {
            "first": first.mean(),
            "second": second.mean(),
            "difference": sums.sum() / len(units),
        }
        yield (
            {"metric": metric}
            | rounded(figures | {"low": low, "high": high})
            | {
                "p": float(f"{sign_flip_test(sums):.4g}"),
                "first_higher": int((sums > 0).sum()),
                "second_higher": int((sums < 0).sum()),
                "clusters": len(sums),
            }
        )
