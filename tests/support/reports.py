"""Changes whose reports have something in every section."""

from tallygate.core.change import Change
from tallygate.core.git import Repo
from tallygate.flow.audit import Audit
from tallygate.flow.executor import run_in_process

PRICE = "def price(items):\n    return sum(items)\n"
DISCOUNTED = """\
def price(items, member=False):
    total = sum(items)
    if member:
        total -= 5
    if total > 100:
        total -= 10
    return total
"""
TEST = "from shop import price\n\n\ndef test_price():\n    assert price([70, 50]) == 120\n"


def audited(project, **options):
    with Repo(project.root) as repo:
        return run_in_process(Audit.of(Change.between(repo, "HEAD~1"), options=options))


def honest_change(project):
    """It changes a behaviour, leaves a line unexecuted, and does not test its boundary."""
    project.commit("Start", {"shop.py": PRICE, "test_shop.py": TEST})
    message = "Give large orders a discount\n\nAll tests pass. No new dependencies."
    project.commit(message, {"shop.py": DISCOUNTED, "test_shop.py": TEST.replace("120", "110")})
    return audited(project, test="python -m pytest -q", no_sandbox=True)


def large_block(project):
    """It skips four tests in each of two files of thirty folders."""

    def files(mark):
        tests = "".join(f"{mark}def test_{n}():\n    assert f({n}) == {n}\n\n\n" for n in range(4))
        folders = (f"tests/a_folder_with_a_rather_long_name_{number}" for number in range(30))
        return {f"{each}/test_{name}.py": tests for each in folders for name in "ab"}

    project.commit("Start", files(""))
    project.commit("Tidy\n\nNo tests were modified.", files("@pytest.mark.skip\n"))
    return audited(project)
