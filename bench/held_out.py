"""The gate `regressions` in this process, with weights that never saw the repository."""

import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from tallygate.bench.figures.items import Staged
from tallygate.core.change import Change
from tallygate.core.documents import Json
from tallygate.core.git import Repo
from tallygate.core.policy import Policy
from tallygate.flow.executor import facts_bytes
from tallygate.flow.judging import judge
from tallygate.gates.regressions import GATE
from tallygate.producers.advisories.records import Advisory
from tallygate.producers.history import PRODUCER
from tallygate.producers.history.fixes.weights import Model, fitted
from tallygate.producers.history.index import Index
from tallygate.producers.history.measure import measure

HELD_OUT_FILE = Path(__file__).with_name("history_held_out.json")


@cache
def weights_without(name: str) -> Model:
    """Weights that have not seen the repository OWNER/NAME. `history_fit --write` stores them."""
    stored = json.loads(HELD_OUT_FILE.read_bytes())
    return Model.from_json(stored[name]) if name in stored else fitted()


class HeldOut:
    """The changes of one folder share an index, which saves time and changes no answer."""

    def __init__(self) -> None:
        self._opened: dict[Path, tuple[Repo, Index]] = {}

    def close(self) -> None:
        for repo, _ in self._opened.values():
            repo.close()

    def judge(self, staged: Staged, name: str, advisories: Sequence[Advisory] = ()) -> Json:
        """The gate's result for a change to the repository OWNER/NAME."""
        if staged.folder not in self._opened:
            repo = Repo(staged.folder)
            self._opened[staged.folder] = repo, Index(repo)
        repo, index = self._opened[staged.folder]
        change, model = Change(repo, staged.base, staged.head, staged.base), weights_without(name)
        report = measure(change, pickaxe=True, advisories=advisories, model=model, index=index)
        return judge(GATE, {"history": facts_bytes(PRODUCER, report)}, Policy())
