"""A large change's heavy producers run in processes of their own, with the same result."""

import os

from support import tallygate
from tallygate.cli.commands.setup import init
from tallygate.flow import executor
from tallygate.flow.workers import side_by_side

TEST = "from shop import total\n\ndef test_total():\n    assert total([1, 2]) == 3\n"


def test_each_piece_of_work_has_its_own_process_and_a_failed_one_is_left_out():
    def work(name):
        if name == "raises":
            raise ValueError(name)
        if name == "dies":
            os._exit(3)
        return b"%d " % os.getpid() * 100_000

    done = side_by_side(["one", "raises", "dies", "two", "three"], work)
    assert sorted(done) == ["one", "three", "two"]
    assert len({os.getpid(), *(int(each.split()[-1]) for each in done.values())}) == 4


def test_the_verdict_is_the_same_with_workers(project, monkeypatch):
    project.commit("Start", {"shop.py": "def total(p):\n    return sum(p)\n", "test_shop.py": TEST})
    changed = {
        "shop.py": "def total(p):\n    return 3\n",
        "test_shop.py": TEST.replace(" == 3", ""),
    }
    project.commit("Simplify", changed)
    alone = tallygate("check", "--base=HEAD~1", "--json")
    here, measure = [], executor.measure
    monkeypatch.setattr(executor, "MANY_FILES", 1)
    monkeypatch.setattr(
        executor, "measure", lambda *given: here.append(given[1]) or measure(*given)
    )
    assert tallygate("check", "--base=HEAD~1", "--json") == alone
    assert alone.findings
    assert "account" in here
    assert not {"tests", "history", "shortcuts"} & set(here)


def test_the_preview_is_the_same_in_batches(project, monkeypatch):
    for count in range(3):
        project.commit("Test", {f"test_shop{count}.py": TEST})
        project.commit("Loosen", {f"test_shop{count}.py": TEST.replace(" == 3", "")})
    whole = tallygate("init", "--json").json["preview"]
    monkeypatch.setattr(init, "_BATCH", 2)
    assert tallygate("init", "--json").json["preview"] == whole
    assert len(whole["blocked"]) == 3
