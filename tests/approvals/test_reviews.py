"""Which reviews clear a finding. tests/forge has the same through GitHub's API."""

import json
import random

import pytest

from support import tallygate
from tallygate.core.change import Change
from tallygate.core.git import Repo
from tallygate.core.policy import Policy
from tallygate.producers.approvals.review_text import asked_in
from tallygate.producers.approvals.reviews import read_reviews, review_facts

BASE, HEAD, OTHER, ONE, TWO = "b" * 40, "c" * 40, "d" * 40, "1" * 24, "2" * 24
ALL = f"tallygate approve --all --base {BASE} --head {HEAD}"
LINE = f"tallygate approve {ONE} --head {HEAD}"
TEST = "def test_a():\n    assert add(1, 2) == 3\n"


def review(body=ALL, login="Lee", **fields):
    known = {"url": "u", "login": login, "isPerson": True, "state": "APPROVED", "commit": HEAD}
    return (
        known | {"submittedAt": "2026-03-01T10:00:00Z", "body": body, "lastEditor": login} | fields
    )


def record(reviews, head=HEAD):
    people = {"author": "Author", "contributors": ["Helper"]}
    return json.dumps({"schemaVersion": "1", "head": head, "reviews": reviews} | people)


@pytest.mark.parametrize(
    ("reviews", "standings"),
    [
        ([review(login="LEE")], ["current"]),
        ([review(login="lee2")], ["unlisted"]),
        ([review(login="author")], ["author"]),
        ([review(login="helper")], ["contributor"]),
        ([review(isPerson=False)], ["bot"]),
        ([review(state="DISMISSED")], ["dismissed"]),
        ([review(state="COMMENTED")], ["not-approving"]),
        ([review(state="CHANGES_REQUESTED")], ["not-approving"]),
        ([review(), review("", "lee", state="CHANGES_REQUESTED")], ["withdrawn"]),
        ([review(), review("", state="DISMISSED")], ["withdrawn"]),
        ([review(), review("", state="CHANGES_REQUESTED"), review("Fine now")], ["withdrawn"]),
        ([review(), review("", state="CHANGES_REQUESTED"), review()], ["current"]),
        ([review(), review("Thanks", state="COMMENTED")], ["current"]),
        ([review(), review("", "stranger", state="CHANGES_REQUESTED")], ["current"]),
        ([review(lastEditor="Author")], ["edited"]),
        ([review(lastEditor="")], ["edited"]),
        ([review(commit=OTHER)], ["other-head"]),
        ([review(ALL.replace(HEAD, OTHER))], ["other-head"]),
        ([review(ALL.replace(BASE, OTHER))], ["other-base"]),
        ([review(ALL.replace(HEAD, HEAD[:39]))], ["unclear"]),
        ([review(f"tallygate approve --all --head {HEAD}")], ["unclear"]),
        ([review(LINE.replace(ONE, ONE[:12]))], ["unclear"]),
        ([review(f"{ALL} {ONE}")], ["unclear"]),
        ([review(LINE), review(LINE.replace(ONE, TWO))], ["current", "current"]),
        ([review("Looks good to me")], []),
    ],
)
def test_how_a_review_stands(tmp_path, reviews, standings):
    (tmp_path / "reviews.json").write_text(record(reviews))
    policy = Policy({"approvals": {"reviewers": ["@lee", "author", "helper"]}})
    change = Change(None, BASE, HEAD, BASE)
    facts = review_facts(change, policy, read_reviews(tmp_path / "reviews.json"))
    assert [fact.detail["standing"] for fact in facts] == standings


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (f'{LINE} --reason "It moved"', "It moved"),
        (f"`{LINE} --reason It's moved`", "It's moved"),
        (f"It moved\r\n\r\n```sh\r\n$ {LINE} --run-tests --reason TEXT\r\n```\r\n", "It moved"),
        (f"- Tallygate approve {ONE}, \u2014head={HEAD.upper()} \u2014reason \u201cOK\u201d", "OK"),
        (f"    tallygate approve --reason Fine --head {HEAD} \\\n      {ONE}", "Fine"),
        (f"> {LINE}\n\nWhy is this needed?", None),
        (f"> ```\n> {LINE}\n> ```", None),
        (f"<!--\n{LINE}\n-->", None),
        (f"Fine <!--\n{LINE}\n-->", None),
        (f"I will not run {LINE}", None),
        (f"~~{LINE}~~", None),
    ],
)
def test_a_review_as_people_type_it(text, reason):
    read = [(each.fingerprints, each.head, each.reason, each.problem) for each in asked_in(text)]
    assert read == ([([ONE], HEAD, reason, "")] if reason else [])


def test_no_text_approves_without_the_whole_head():
    chance, words = random.Random(20), [*ALL.split(), ONE, HEAD[:20], *"'\"`>\n\\=", "--reason"]
    sound = 0
    for _ in range(500):
        text = "tallygate approve " + " ".join(chance.choices(words, k=chance.randrange(6)))
        for asked in asked_in(text + chance.choice(["", f" --head {HEAD}"])):
            sound += not asked.problem
            assert asked.problem or asked.head in (HEAD, BASE)
    assert sound


def test_a_review_clears_only_what_it_names_and_only_by_the_base_s_list(project, tmp_path):
    policy = '[approvals]\nreviewers = ["lee"]\n'
    base = project.commit("Start", {"tallygate.toml": policy, "test_a.py": TEST})
    wider = policy.replace('"lee"', '"lee", "new", "newer"')
    head = project.commit("Tidy", {"tallygate.toml": wider, "test_a.py": None})
    file = tmp_path / "reviews.json"

    def check(*reviews):
        file.write_text(record([each | {"commit": head} for each in reviews], head), "utf-8-sig")
        return tallygate("check", "--json", "--gate=escapes", f"--base={base}", "--reviews", file)

    first, *others = (each["fingerprint"] for each in check().findings)
    assert len(others) == 2
    named = f"tallygate approve {first} --head {head}"
    result = check(review(named), review(f"{named} --reason Buy now", "new"))
    assert [each["level"] for each in result.findings] == ["note", "block", "block"]
    assert [each["status"] for each in result.json["approvals"]] == ["accepted", "rejected"]
    assert (result.json["reviewers"], "Buy now" in result.out) == (["lee"], False)
    assert "none of its" in check(review(named.replace(first, ONE))).json["approvals"][0]["problem"]
    with Repo(project.root) as repo:
        later = Change.between(repo, base, project.commit("More"))
        (fact,) = review_facts(later, Policy.parse(policy.encode(), "base", ""), read_reviews(file))
    assert fact.detail["standing"] == "other-head"
    file.write_text("[]")
    assert "not a record" in tallygate("check", f"--base={base}", "--reviews", file).err
