"""The samples are lockfiles that Bun 1.5 and Gradle 9.3 wrote."""

import json
from pathlib import Path

import pytest

from support import tallygate, write_files
from support.claims import codes, dismissal, gated
from tallygate.producers.deps.versions import direction

BUN, GRADLE = ((Path(__file__).parent / f"samples/{n}.txt").read_text() for n in ("bun", "gradle"))
BUILD = "dependencies { implementation 'com.google.guava:guava:31.1-jre' }\n"
LOCKED = {"gradle.lockfile": GRADLE, "build.gradle": BUILD}


def look_up(folder, name):
    [fact] = tallygate("deps", "--json", "--repo", folder, f"--dep={name}").facts
    return fact["status"], fact["detail"]["resolvedVersions"], fact["evidence"].get("line")


def test_bun(tmp_path):
    write_files(tmp_path, {"bun.lock": BUN})
    assert look_up(tmp_path, "ms") == ("established", ["2.0.0", "2.1.2", "2.1.3"], 32)
    assert look_up(tmp_path, "@types/ms") == ("established", ["0.7.34"], 26)
    assert look_up(tmp_path, "pad") == ("established", ["1.3.0"], 34)
    assert look_up(tmp_path, "left-pad") == ("established", ["1.3.0"], 34)
    assert look_up(tmp_path, "shelf") == ("unknown", [], 36)
    # An optional peer that is not installed.
    assert look_up(tmp_path, "supports-color") == ("established", [], None)


def test_gradle(tmp_path):
    write_files(tmp_path, LOCKED)
    assert look_up(tmp_path, "com.google.guava:guava") == ("established", ["31.1-jre"], 7)
    assert look_up(tmp_path, "hamcrest-core") == ("established", ["1.3"], 12)


@pytest.mark.parametrize(
    ("files", "status"),
    [
        (LOCKED, "established"),
        (LOCKED | {"gradle/libs.versions.toml": "[libraries]\n"}, "established"),
        ({"gradle/dependency-locks/runtimeClasspath.lockfile": "a:b:1\n", "build.gradle": BUILD}, "established"),
        (LOCKED | {"app/build.gradle": BUILD}, "unknown"),
        (LOCKED | {"pom.xml": "<dependencies/>"}, "unknown"),
        (LOCKED | {"build.gradle": BUILD + "dependencies { extra 'org.sea:reef:1' }"}, "unknown"),
        (LOCKED | {"build.gradle": BUILD + "dependencyLocking { ignoredDependencies.add('org.*:*') }"}, "unknown"),
        ({"buildscript-gradle.lockfile": "a:b:1=classpath\n", "build.gradle": BUILD}, "unknown"),
        (LOCKED | {"gradle.lockfile": "a:b:1=compileClasspath\n"}, "unknown"),
        (LOCKED | {"gradle.lockfile": GRADLE + "prose\n"}, "unknown"),
        (LOCKED | {"gradle.lockfile": ""}, "unknown"),
    ],
)  # fmt: skip
def test_gradle_rules_a_package_out_only_where_it_locks(tmp_path, files, status):
    write_files(tmp_path, files)
    assert look_up(tmp_path, "org.sea:reef")[:2] == (status, [])


def test_mavens_order():
    assert direction("Maven", ["4.1.9.Final"], ["4.1.10.Final"]) == "upgraded"
    assert direction("Maven", ["1.0-SP1"], ["1.0"]) == "downgraded"
    assert direction("Maven", ["5.0.0.RC1"], ["5.0.0.RELEASE"]) == "upgraded"


@pytest.mark.parametrize(("version", "code"), [("31.1-jre", 10), ("32.1.3-jre", 0)])
def test_gradle_is_held_against_mavens_advisories(project, tmp_path, version, code):
    events = [{"introduced": "1.0"}, {"fixed": "32.0.0-android"}]
    affected = {
        "package": {"ecosystem": "Maven", "name": "com.google.guava:guava"},
        "ranges": [{"type": "ECOSYSTEM", "events": events}],
    }
    (tmp_path / "osv.json").write_text(json.dumps({"id": "TEST-1", "affected": [affected]}))
    for each in ("33.0.0-jre", version):
        project.commit(
            "Pin", {name: text.replace("31.1-jre", each) for name, text in LOCKED.items()}
        )
    given = f"--advisories={tmp_path / 'osv.json'}"
    result = tallygate("check", "--base=HEAD~1", "--gate=advisories", given)
    assert (result.code, "TEST-1" in result.out) == (code, bool(code))


@pytest.mark.parametrize(
    ("reason", "contradicted"),
    [
        ("r\nDependency: com.google.guava:guava 31.1-jre", False),
        ("r\nDependency: com.google.guava:guava:31.1-jre\nDependency: junit:junit 4.13.2", False),
        ("r\nDependency: org.sea:hamcrest-core absent", False),
        ("the project uses guava 31.1-jre, and uses `junit:junit:4.13.2`", False),
        ("r\nDependency: com.google.guava:guava:31.1-android", True),
        ("r\nDependency: org.sea:hamcrest-core 1.3", True),
        ("r\nDependency: guava absent", True),
        ("the project uses com.google.guava:guava:32.0.1-jre", True),
        ("it does not depend on junit:junit", True),
    ],
)
def test_claims_about_mavens_packages(tmp_path, reason, contradicted):
    write_files(tmp_path, LOCKED)
    finding = gated(dismissal(reason), tmp_path)
    assert (codes(finding), finding.unchecked) == (["version-contradicted"] * contradicted, [])
