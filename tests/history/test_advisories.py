import json
import random
import zipfile

import pytest
import yaml

from support import GUARDED, UNGUARDED, tallygate
from tallygate.core.errors import CannotMeasure
from tallygate.producers.advisories.ranges import covers
from tallygate.producers.advisories.records import Affected, Range, read_advisories


def record(events=(), kind="ECOSYSTEM", package=("PyPI", "Some_Lib"), **more):
    affected = {
        "package": {"ecosystem": package[0], "name": package[1]},
        "ranges": [{"type": kind, "events": [dict([event]) for event in events]}],
    }
    return {"id": "TEST-1", "modified": "2026-01-01T00:00:00Z", "affected": [affected]} | more


def naming(commit):
    return record([("introduced", "0"), ("fixed", commit)], "GIT")


@pytest.fixture
def osv(tmp_path):
    def write(*records):
        (tmp_path / "osv").mkdir(exist_ok=True)
        for number, each in enumerate(records):
            (tmp_path / f"osv/{number}.json").write_text(json.dumps(each))
        return f"--advisories={tmp_path / 'osv'}"

    return write


OLD, NEW = "LIMIT = 0\n", "LIMIT = 9\n"


@pytest.mark.parametrize("how", ["itself", "link", "trailer", "same code", "merge"])
def test_a_named_fix_is_security_for_certain(project, osv, how):
    project.commit("Add", {"app.py": OLD})
    project.git("checkout", "-qb", "side")
    named = project.commit("Adjust", {"app.py": NEW})
    project.git("checkout", "-q", "main")
    if how in ("itself", "link", "merge"):
        project.git("merge", "-q", "--no-edit", "--no-ff" if how == "merge" else "--ff", "side")
        named = project.git("rev-parse", "HEAD")
    elif how == "trailer":
        named = "1234abcd" * 5
        project.commit(f"Port\n\n(cherry picked from commit {named})", {"app.py": NEW})
    else:
        project.commit("Port", {"app.py": NEW})
    link = {"type": "FIX", "url": f"https://example.invalid/a/b/commit/{named[:10]}"}
    given = osv(record(references=[link]) if how == "link" else naming(named))
    (fact,) = tallygate("history", "--json", "--commit=HEAD", given).facts
    assert (fact["detail"]["classification"], fact["detail"]["advisories"]) == (
        "security",
        ["TEST-1"],
    )
    project.commit("Tidy", {"app.py": OLD})
    assert tallygate("history", "--base=HEAD~1").code == 0
    result = tallygate("check", "--base=HEAD~1", "--gate=regressions", given)
    assert result.code == 10
    assert "TEST-1" in result.out


def test_neither_a_withdrawn_record_nor_an_introducing_commit_names_a_fix(project, osv):
    project.commit("Add", {"app.py": UNGUARDED})
    commit = project.commit("Adjust", {"app.py": GUARDED})
    link = {"type": "WEB", "url": f"https://example.invalid/a/b/commit/{commit}"}
    given = osv(
        naming(commit) | {"withdrawn": "2026-02-01T00:00:00Z"},
        record([("introduced", commit)], "GIT", references=[link]),
    )
    assert tallygate("history", "--commit=HEAD", given).code == 0


SPAN = [("introduced", "1.2"), ("fixed", "1.10")]


@pytest.mark.parametrize(
    ("before", "after", "code", "rules"),
    [
        ("==1.10", "==1.9", 10, ["exposure-introduced"]),
        (None, "==1.2.0", 10, ["exposure-introduced"]),
        ("==1.3", "==1.4", 0, ["exposure-remains"]),
        ("==1.3", "==1.3", 0, []),
        ("==1.3", "==1.10", 0, []),
        ("==1.3", None, 0, []),
        ("==1.10", ">=1", 2, []),
    ],
)
def test_only_a_new_exposure_blocks(project, osv, before, after, code, rules):
    for number, pin in enumerate((before, after)):
        text = f"other=={number}\n" + (f"some-lib{pin}\n" if pin else "")
        project.commit("Pin", {"requirements.txt": text})
    given = osv(record(SPAN), record(SPAN, id="TEST-2", aliases=["TEST-1"]))
    result = tallygate("check", "--json", "--base=HEAD~1", "--gate=advisories", given)
    assert (result.code, [finding["rule"] for finding in result.findings]) == (code, rules)


def composer(version):
    return json.dumps({"packages": [{"name": "acme/shop", "version": version}]})


def crate(source):
    return f'version = 4\n[[package]]\nname = "cache"\nversion = "0.1.0"\n{source}\n'


def go(release):
    return f"module x\n\ngo 1.22\n\ntoolchain go{release}\n"


def until(fixed, *package):
    return record([("introduced", "0"), ("fixed", fixed)], package=package)


NOTICE = until("9.0.0", "crates.io", "cache")
NOTICE["affected"][0]["database_specific"] = {"informational": "unmaintained"}
SHOP = until("1.0.0", "Packagist", "acme/shop")
REGISTRY = 'source = "registry+https://registry.invalid"'


@pytest.mark.parametrize(
    ("path", "old", "new", "records", "code", "said"),
    [
        *(
            ("composer.lock", composer(a), composer(b), [until(a, "Packagist", "acme/shop")], 10, "covers")
            for a, b in [("1.7.8.10", "1.7.8.8"), ("2.4.6-p3", "2.4.6"), ("2.0.0-RC1", "2.0.0-beta10"), ("2.0.0-beta10", "2.0.0-b9")]
        ),
        ("composer.lock", composer("2.4.6"), composer("2.4.6-p1"), [until("2.4.6", "Packagist", "acme/shop")], 0, "passed"),
        ("go.mod", go("1.22.12"), go("1.22.0"), [until("1.22.4", "Go", "stdlib")], 10, "stdlib v1.22.0"),
        ("go.mod", go("1.22.12"), go("1.22rc1"), [until("1.22.0", "Go", "toolchain")], 10, "covers"),
        ("Cargo.lock", "version = 4\n", crate(REGISTRY), [NOTICE], 0, "dependency-notice"),
        ("Cargo.lock", "version = 4\n", crate(REGISTRY), [until("9.0.0", "crates.io", "cache")], 10, "covers"),
        ("Cargo.lock", "version = 4\n", crate(""), [until("9.0.0", "crates.io", "cache")], 0, "passed"),
        ("composer.lock", composer("3.0"), composer("2.0"), [until("9", "PyPI", "a")], 2, "Packagist"),
        ("composer.lock", composer("3.0"), composer("2.0"), [{"vulns": [SHOP], "next_page_token": "a"}], 2, "one page"),
        ("composer.lock", composer("3.0"), composer("2.0"), [{"vulns": [SHOP], "next_page_token": "a"}, {"vulns": [SHOP]}], 0, "passed"),
        ("composer.lock", composer("3.0"), composer("2.0"), [SHOP, {"id": "A", "modified": "2026"}], 2, "index"),
        ("composer.json", "{}", '{"require": {"acme/shop": "0.1"}}', [SHOP], 2, "no lockfile pins"),
        ("composer.json", "{}", '{"require": {"acme/other": "0.1"}}', [SHOP], 0, "Other gates  partly"),
    ],
)  # fmt: skip
def test_records_are_read_as_their_schema_means_them(
    project, osv, path, old, new, records, code, said
):
    project.commit("Start", {path: old})
    project.commit("Change", {path: new})
    result = tallygate("check", "--base=HEAD~1", "--gate=advisories", osv(*records))
    assert (result.code, said in result.out) == (code, True)


def test_without_records_there_is_nothing_to_look_at(project):
    project.commit("Add")
    project.commit("Pin", {"requirements.txt": "some-lib==1.3\n"})
    result = tallygate("check", "--json", "--base=HEAD~1", "--gate=advisories")
    assert result.json["gates"][0]["status"] == "not-applicable"


@pytest.mark.parametrize(
    ("ecosystem", "version", "expected"),
    [
        ("npm", "2.0.0-beta.1", True),
        ("npm", "2.0.0", False),
        ("Go", "v1.9.1-0.20200101000000-abcdef123456", True),
        ("Go", "v2.0.0+incompatible", False),
        ("PyPI", "2.0.0rc1", True),
        ("PyPI", "2.0.0.post1", False),
        ("RubyGems", "2.0.0.pre", True),
        ("Packagist", "v1.10.0", True),
        ("NuGet", "1.2.3.4", True),
        ("crates.io", "0.9.0", False),
    ],
)
def test_each_ecosystem_has_its_own_order(ecosystem, version, expected):
    span = Range("ECOSYSTEM", (("introduced", "1.0.0"), ("fixed", "2.0.0")))
    assert covers(Affected(ecosystem, "a", (span,), ()), version) == expected


def test_ranges_cover_their_intervals_in_any_order_of_events():
    chance = random.Random(0)
    for _ in range(50):
        points, events, inside = sorted(chance.sample(range(1, 20), 4)), [], set()
        for low, high in (points[:2], points[2:]):
            end = chance.choice(["fixed", "last_affected"])
            events += [("introduced", f"1.{low}"), (end, f"1.{high}")]
            inside |= set(range(low, high + (end == "last_affected")))
        chance.shuffle(events)
        affected = Affected("PyPI", "a", (Range("ECOSYSTEM", tuple(events)),), ())
        assert {n for n in range(21) if covers(affected, f"1.{n}")} == inside


def test_every_form_of_a_record_reads_the_same(tmp_path):
    text = json.dumps(record(SPAN))
    forms = {
        "plain.json": text.encode(),
        "UPPER.JSON": text.encode("utf-16"),
        "list.json": f"[{text}]".encode("utf-8-sig"),
        "api.json": f'{{"vulns": [{text}]}}'.encode(),
        "unquoted.yaml": yaml.dump(record(SPAN)).replace("'", "").replace("\n", "\r\n").encode(),
    }
    for name, data in forms.items():
        (tmp_path / name).write_bytes(data)
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        archive.writestr("TEST-1.json", text)
        archive.writestr("__MACOSX/._TEST-1.json", b"\0\5")
    (tmp_path / "package.json").write_text('{"name": "not a record"}')
    found = list(read_advisories(tmp_path))
    assert (len(found), len(set(found))) == (6, 1)
    assert found[0].affected[0].ranges[0].events == tuple(SPAN)


@pytest.mark.parametrize(
    ("name", "data", "said"),
    [
        ("a.json", b'{"id": ', "a.json is not valid JSON"),
        ("a.yaml", b"id: [", "a.yaml is not valid YAML"),
        ("a.json", b'{"id": "A", "affected": [1]}', "a.json is not a valid OSV record"),
        ("a.zip", b"PK", "as a zip file"),
        ("a.txt", b"", "holds no OSV record"),
    ],
)
def test_unreadable_records_never_pass(project, tmp_path, name, data, said):
    project.with_security_fix()
    (tmp_path / "osv").mkdir()
    (tmp_path / "osv" / name).write_bytes(data)
    for command in ("history", "check"):
        result = tallygate(command, "--base=HEAD~1", "--advisories", tmp_path / "osv")
        assert result.code == 2
        assert said in result.err


def test_a_damaged_record_is_read_or_refused(tmp_path):
    chance = random.Random(0)
    text = json.dumps(
        record(SPAN, aliases=["A"], references=[{"type": "FIX", "url": "u"}]), indent=0
    )
    outcomes = set()
    for _ in range(200):
        lines = text.split("\n")
        at = chance.choice([n for n, line in enumerate(lines) if line.rstrip(",").endswith('"')])
        key, comma = lines[at].rpartition(": ")[0], "," * lines[at].endswith(",")
        lines[at] = f"{key}{': ' * bool(key)}{chance.choice(['1', 'null', '[]', '{}'])}{comma}"
        (tmp_path / "a.json").write_text("\n".join(lines))
        try:
            outcomes.add(len(list(read_advisories(tmp_path))))
        except CannotMeasure:
            outcomes.add("refused")
    assert outcomes == {1, "refused"}


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [("app.py", "a = 1\nb()\n", "a = 1\n"), ("requirements.txt", "x>=1\n", "x>=2\n")],
    ids=["it only deleted", "it has no source lines"],
)
def test_reverting_any_named_fix_blocks(project, osv, path, before, after):
    project.commit("Add", {path: before})
    given = osv(naming(project.commit("Adjust", {path: after})))
    project.commit("Tidy", {path: before})
    result = tallygate("check", "--json", "--base=HEAD~1", "--gate=regressions", given)
    assert [finding["rule"] for finding in result.findings] == ["security-fix-removed"]
    assert "TEST-1" in result.findings[0]["message"]
