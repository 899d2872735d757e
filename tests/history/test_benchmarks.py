import json
from argparse import Namespace

from support import FIX_MESSAGE, GUARDED, UNGUARDED, Project
from tallygate.bench import history_blocking, history_fit


def test_benchmarks_count_hits_and_misses(tmp_path):
    rows = []
    for name in ("one", "two"):
        project = Project(tmp_path / name)
        project.commit("Add", {"app.py": UNGUARDED, "b.py": "x = 0\n"})
        for label, message, files in [
            ("security", FIX_MESSAGE, {"app.py": GUARDED}),
            ("security", "Adjust", {"b.py": "x = 1\n"}),
            ("other", "Count", {"b.py": "x = 2\n"}),
            ("other", "Tidy", {"app.py": UNGUARDED}),
        ]:
            commit = project.commit(message, files)
            rows.append(
                {"repo": f"a/{name}", "commit": commit, "label": label, "advisory": ["T-1"]}
            )
    (tmp_path / "labels").write_text("\n".join(map(json.dumps, rows)))
    arguments = Namespace(clones=tmp_path, labels=[tmp_path / "labels"], write=False, recent=9)
    figures = history_fit.measure(arguments) | history_blocking.measure(arguments)
    expected = {
        "fixes recognised": 2,
        "other commits flagged": 0,
        "reverts without advisories blocked": 2,
        "reverts with advisories blocked": 4,
        "ordinary commits blocked": 2,
        "recent commits blocked": 2,
    }
    assert {name: figures[name]["hits"] for name in expected} == expected
