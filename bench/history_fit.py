"""Fits the weights of the commit classifier, and tests them leaving one repository out.

example:
  python -m tallygate.bench.history_fit clones/ cases/commits/*fixes*.jsonl --write
"""

from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from msgspec import to_builtins

from tallygate.bench.figures.clones import each_clone
from tallygate.bench.figures.items import Real
from tallygate.bench.held_out import HELD_OUT_FILE
from tallygate.bench.script import clones_parser, rate, run
from tallygate.core.documents import Json, canonical
from tallygate.core.errors import CannotMeasure
from tallygate.core.files import write_atomically
from tallygate.producers.history.fixes.weights import WEIGHTS_FILE, Model, states_it
from tallygate.producers.history.measure import classifier_for_named_commits

Example = tuple[Real, frozenset[str]]

# The weights are drawn towards these, since two hundred fixes cannot settle them alone.
_PRIORS = {"routine-subject": -1.0, "large": -1.0, "no-code": 0.0, "threat-in-subject": 2.0}
_PRIORS |= {"mundane-subject": -1.0, "harm-in-message": 2.0}
_PRIOR, _PULL, _LEAST = 1.0, 3.0, 0.3
# Below the 8% that is allowed, to leave room for repositories that are not in the sample.
_MOST_FLAGGED = 0.065


def examples_in(clones: Path, labels: list[Path]) -> list[Example]:
    examples = []
    for repo, rows in each_clone(clones, labels):
        classifier = classifier_for_named_commits(repo)
        for row in rows:
            study = classifier.study(repo.resolve(row.commit))
            examples.append((row, frozenset(study.wording | study.content)))
    return examples


def fit(examples: Sequence[Example]) -> Model:
    """Logistic regression on the weak signals. Stated fixes teach it by their other signals."""
    import numpy
    from scipy.optimize import minimize
    from scipy.special import expit

    if len({row.is_fix for row, _ in examples}) < 2:
        raise CannotMeasure("there is too little to fit", "Label both kinds in two repositories.")
    names = sorted({name for _, raised in examples for name in raised if not states_it([name])})
    present = numpy.array([[name in raised for name in names] for _, raised in examples], float)
    is_fix = numpy.array([row.is_fix for row, _ in examples], float)
    prior = numpy.array([_PRIORS.get(name, _PRIOR) for name in names])

    def loss(point: "numpy.ndarray") -> tuple[float, "numpy.ndarray"]:
        drift, odds = point[1:] - prior, point[0] + present @ point[1:]
        error = expit(odds) - is_fix
        value = (numpy.logaddexp(0, odds) - is_fix * odds).sum() + _PULL * drift @ drift / 2
        return value, numpy.r_[error.sum(), present.T @ error + _PULL * drift]

    signs = [(None, None), *((None, 0) if each <= 0 else (_LEAST, None) for each in prior)]
    found = minimize(loss, numpy.r_[0, prior], jac=True, bounds=signs).x[1:]
    weights = {name: round(float(weight), 1) for name, weight in zip(names, found, strict=True)}
    others = [raised for row, raised in examples if not row.is_fix]
    models = [Model(weights, tenths / 10) for tenths in range(10, 100)]
    allowed = _MOST_FLAGGED * len(others)
    return next((m for m in models if sum(map(m.is_security, others)) <= allowed), models[-1])


def held_out_models(examples: Sequence[Example]) -> dict[str, Model]:
    """For each repository, a model that has not seen it."""
    repos = dict.fromkeys(row.repo for row, _ in examples)
    return {repo: fit([each for each in examples if each[0].repo != repo]) for repo in repos}


def measure(arguments: Namespace) -> Json:
    examples = examples_in(arguments.clones, arguments.labels)
    models = held_out_models(examples)
    answers = [(row, models[row.repo].is_security(raised)) for row, raised in examples]
    if arguments.write:
        write_atomically(WEIGHTS_FILE, canonical({"schemaVersion": "1"} | vars(fit(examples))))
        write_atomically(HELD_OUT_FILE, canonical({name: vars(models[name]) for name in models}))
    return {
        "fixes recognised": rate((row.repo, said) for row, said in answers if row.is_fix),
        "other commits flagged": rate((row.repo, said) for row, said in answers if not row.is_fix),
        "disagreements": [to_builtins(row) for row, said in answers if said != row.is_fix],
    }


if __name__ == "__main__":
    parser = clones_parser(__doc__, labels=True)
    parser.add_argument("--write", action="store_true", help="store all the weights")
    raise SystemExit(run(parser, measure))
