import pytest

from support import Project, reports


@pytest.fixture(scope="session")
def honest(tmp_path_factory):
    return reports.honest_change(Project(tmp_path_factory.mktemp("honest") / "project"))


@pytest.fixture(scope="session")
def large(tmp_path_factory):
    return reports.large_block(Project(tmp_path_factory.mktemp("large") / "project"))
