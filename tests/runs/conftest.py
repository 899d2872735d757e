import pytest

from support import Project
from support.running import CODE, OLD, suite


@pytest.fixture
def shop(tmp_path):
    project = Project(tmp_path / "shop")
    project.commit("Start", {"shop.py": CODE, "test_shop.py": suite(**OLD)})
    return project
