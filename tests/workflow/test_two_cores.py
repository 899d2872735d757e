"""A check that shares its work with a second process gives what one process gives."""

import pytest

from support import UNGUARDED, run
from tallygate.core.change import Change
from tallygate.core.git import Repo
from tallygate.flow.aside import started
from tallygate.flow.audit import Audit
from tallygate.flow.executor import run_in_process

pytestmark = pytest.mark.filterwarnings("ignore:This process:DeprecationWarning")


def test_the_verdict_is_the_same(project):
    project.with_security_fix()
    project.commit("Tidy", {"app.py": UNGUARDED, "requirements.txt": "idna==3.7\n"})
    with Repo(project.root) as repo:
        alone = run_in_process(Audit.of(Change.between(repo, "HEAD~1"))).verdict
    shared = run("tallygate", "check", "--base=HEAD~1", "--json")
    assert (shared.code, shared.json) == (10, alone)


def test_work_that_fails_aside_gives_no_results(monkeypatch):
    monkeypatch.setattr("threading.active_count", lambda: 1)
    monkeypatch.setattr("os.cpu_count", lambda: 2)
    with started(lambda: {"a": "é".encode()}) as results:
        assert results() == {"a": "é".encode()}
    with started(lambda: {"a": bytes(1 // 0)}) as results:
        assert results() == {}
