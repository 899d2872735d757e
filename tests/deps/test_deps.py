import itertools
import json
import random

import pytest

from support import tallygate, write_files
from tallygate.core.change import Change
from tallygate.core.git import Repo
from tallygate.producers.deps.measure import measure_change
from tallygate.producers.deps.versions import direction


def pretty(**document):
    return json.dumps(document, indent=2)


def toml(header, table="package"):
    return (
        f'{header}\n\n[[{table}]]\nname = "kelp-extra"\nversion = "9.0.0"\n'
        f'dependencies = [\n  {{ name = "reef" }},\n]\n\n[[{table}]]\nname = "kelp"\nversion = "1.2.3"\n'
    )


# Each pins kelp at 1.2.3, and mentions reef without pinning it.
LOCKFILES = {
    "v1/package-lock.json": pretty(
        lockfileVersion=1,
        dependencies={
            "a": {
                "version": "9.0.0",
                "requires": {"reef": "1"},
                "dependencies": {"kelp": {"version": "1.2.3"}},
            }
        },
    ),
    "v3/package-lock.json": pretty(
        lockfileVersion=3,
        packages={
            "": {"name": "reef", "version": "1.0.0"},
            "node_modules/@x/kelp": {"version": "9.0.0"},
            "node_modules/old-kelp": {"name": "kelp", "version": "1.2.3"},
        },
    ),
    "v5/pnpm-lock.yaml": "lockfileVersion: 5.4\npackages:\n  /@x/kelp/9.0.0:\n    dev: true\n"
    "  /kelp/1.2.3_reef@2.0.0:\n    dev: false\n",
    "v6/pnpm-lock.yaml": "lockfileVersion: '6.0'\npackages:\n  /@x/kelp@9.0.0:\n    os: [linux]\n"
    "  /kelp@1.2.3(reef@2.0.0):\n    dev: false\n",
    "v9/pnpm-lock.yaml": "lockfileVersion: '9.0'\noverrides:\n  reef: 2.0.0\npackages:\n"
    "  '@x/kelp@9.0.0':\n    resolution: {version: x}\n  kelp@1.2.3: {}\n",
    "classic/yarn.lock": '# yarn lockfile v1\n\n"old@npm:kelp@^1", kelp@~1.2:\n  version "1.2.3"\n'
    '  dependencies:\n    version "^9"\n    reef "^2"\n',
    "berry/yarn.lock": '__metadata:\n  version: 8\n\n"kelp@npm:^1":\n  version: 1.2.3\n'
    '  resolution: "kelp@npm:1.2.3"\n  dependencies:\n    version: "npm:9"\n    reef: "npm:2"\n',
    "poetry.lock": toml("# generated"),
    "uv.lock": toml("version = 1"),
    "pylock.toml": toml('lock-version = "1.0"', "packages"),
    "Cargo.lock": toml("version = 4") + '\n[[patch.unused]]\nname = "reef"\nversion = "2.0.0"\n',
    "Pipfile.lock": pretty(
        _meta={"reef": {}}, default={}, develop={"Kelp": {"version": "==1.2.3"}}
    ),
    "requirements-dev.txt": "# reef==2\nKELP[x]==1.2.3 ; os_name == 'posix' \\\n  --hash=sha256:00\n",
    "go.mod": "module m\n\ngo 1.22\n\nrequire (\n\tkelp v0.1.0 // indirect\n\t// reef v2.0.0\n)\n"
    "exclude reef v1.0.0\nreplace kelp => kelp v1.2.3\nreplace kelp v0.0.1 => kelp v9.0.0\n",
    "Gemfile.lock": "GEM\n  specs:\n    kelp (1.2.3-x86_64-linux)\n      reef (= 2)\n\nDEPENDENCIES\n  reef\n",
    "composer.lock": pretty(
        packages=[{"name": "kelp", "version": "1.2.3", "extra": {"name": "reef"}}]
    ),
    "packages.lock.json": pretty(
        version=1,
        dependencies={"net8.0": {"Kelp": {"resolved": "1.2.3", "dependencies": {"reef": "2"}}}},
    ),
}


def deps(folder, *names):
    return tallygate("deps", "--json", "--repo", folder, *(f"--dep={name}" for name in names))


@pytest.mark.parametrize("path", LOCKFILES)
@pytest.mark.parametrize(
    ("encoding", "ending"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r")]
)
def test_presence_with_its_line_and_absence(tmp_path, path, encoding, ending):
    write_files(tmp_path, {path: LOCKFILES[path].replace("\n", ending).encode(encoding)})
    result = deps(tmp_path, "kelp", "reef")
    present, absent = result.facts
    assert (result.code, present["status"], absent["status"]) == (0, "established", "established")
    assert present["detail"]["resolvedVersions"] == ["v1.2.3" if path == "go.mod" else "1.2.3"]
    line = LOCKFILES[path].splitlines()[present["evidence"]["line"] - 1].lower()
    assert "kelp" in line
    assert "@x/" not in line
    assert "extra" not in line
    assert absent["detail"]["reason"] == "absent_from_lockfile"


def test_every_lockfile_of_a_monorepo_is_read(tmp_path):
    write_files(tmp_path, LOCKFILES | {"node_modules/x/yarn.lock": "broken"})
    assert {fact["evidence"]["file"] for fact in deps(tmp_path, "kelp").facts} == set(LOCKFILES)


def test_go_gives_both_the_declared_and_the_replaced(tmp_path):
    go = "module m\nrequire a v1.0.0\nrequire b v1.0.0\nreplace a => fork v2.0.0\nreplace b => ../b\n"
    write_files(tmp_path, {"go.mod": go})
    forked, local = deps(tmp_path, "a", "b").facts
    assert forked["detail"]["declaredVersions"] == ["v1.0.0"]
    assert forked["detail"]["resolvedVersions"] == ["v2.0.0"]
    assert (local["status"], local["detail"]["resolvedVersions"]) == ("unknown", [])


@pytest.mark.parametrize(
    "files",
    [
        {"web/package-lock.json": "{"},
        {"web/package-lock.json": "{}"},
        {"web/package-lock.json": '{"lockfileVersion": Infinity}'},
        {"web/package-lock.json": "[" * 100_000},
        {"web/yarn.lock": "<<<<<<< HEAD\n"},
        {"web/pnpm-lock.yaml": ""},
        {"bun.lockb": "\0"},
        {"requirements.txt": "flask==3.0.0\n"},
        {"requirements.txt": "--require-hashes\n-r missing.txt\n"},
        {"go.mod": "module m\ngo 1.16\n"},
    ],
)
def test_an_unread_or_partial_lockfile_prevents_an_absence(tmp_path, files):
    write_files(tmp_path, files | {"uv.lock": LOCKFILES["uv.lock"]})
    result = deps(tmp_path, "reef")
    assert (result.code, result.facts[0]["status"]) == (2, "unknown")
    assert result.gaps


@pytest.mark.parametrize(
    ("beside", "name", "code"),
    [
        ({"pom.xml": "<project><dependencies/></project>"}, "org.yaml:snakeyaml", 2),
        ({"pom.xml": "<project><dependencies/></project>"}, "snakeyaml", 2),
        ({"pom.xml": "<project><dependencies/></project>"}, "@scope/name", 0),
        ({}, "org.yaml:snakeyaml", 2),
        ({"tool/package.json": '{"dependencies": {"reef": "1"}}'}, "reef", 2),
        ({"tool/package.json": '{"dependencies": {"reefer": "1"}}'}, "reef", 0),
        ({"pyproject.toml": "[tool.ruff]\n"}, "reef", 0),
    ],
)
def test_a_lockfile_speaks_only_for_its_own_ecosystem_and_project(tmp_path, beside, name, code):
    write_files(tmp_path, {"package-lock.json": pretty(lockfileVersion=3, packages={})} | beside)
    result = deps(tmp_path, name)
    assert (result.code, result.facts[0]["status"]) == (code, "unknown" if code else "established")


def test_no_lockfile_establishes_nothing(tmp_path):
    result = deps(tmp_path, "reef")
    assert (result.code, result.facts[0]["status"]) == (2, "unknown")


def test_requirements_follow_includes_and_keep_ranges_unknown(tmp_path):
    write_files(
        tmp_path, {"requirements.txt": "-r base.pip\nreef>=2\n", "base.pip": "kelp == 1.0\n"}
    )
    pinned, ranged = deps(tmp_path, "kelp", "reef").facts
    assert (pinned["evidence"]["file"], pinned["detail"]["resolvedVersions"]) == (
        "base.pip",
        ["1.0"],
    )
    assert (ranged["status"], ranged["detail"]["resolvedVersions"]) == ("unknown", [])


def test_an_audit_reports_what_changed(project):
    project.commit("Add", {"requirements.txt": "up==1.9\ndown==2.0\ngone==1\nsame==1\n"})
    project.commit("Edit", {"requirements.txt": "Same==1\nup==1.10\ndown==2.0rc1\nnew==1\n"})
    with Repo(project.root) as repo:
        facts = measure_change(Change.between(repo, "HEAD~1")).facts
    assert {fact.detail["dependency"]: fact.detail["change"] for fact in facts} == {
        "up": "upgraded",
        "down": "downgraded",
        "gone": "removed",
        "new": "added",
    }


def test_semver_precedence():
    order = ["1.0.0-alpha", "1.0.0-alpha.1", "1.0.0-beta.2", "1.0.0-beta.11", "1.0.0", "1.10.0"]
    for lower, higher in itertools.combinations(order, 2):
        assert direction("npm", [lower], [higher]) == "upgraded"
        assert direction("npm", [higher], [lower]) == "downgraded"
    assert direction("Packagist", ["dev-main"], ["1.0.0"]) == "changed"


@pytest.mark.parametrize("path", LOCKFILES)
def test_damaged_lockfiles_are_answered_or_refused_without_a_crash(tmp_path, path):
    chance, text = random.Random(path), LOCKFILES[path]
    for _ in range(25):
        at = chance.randrange(len(text))
        noise = chance.choice(["", "\n", '"', "@", ":", "[", "{", " ", "1", "null"])
        write_files(
            tmp_path, {path: text[:at] + noise + text[at + chance.choice([0, 1, 9, 999]) :]}
        )
        result = deps(tmp_path, "kelp")
        assert result.code in (0, 2)
        assert result.facts
