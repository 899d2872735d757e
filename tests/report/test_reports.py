from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt

from support import GUARDED, UNGUARDED
from tallygate.core.change import Change
from tallygate.core.git import Repo
from tallygate.flow.audit import Audit
from tallygate.flow.executor import run_in_process
from tallygate.report.mermaid import history_graph
from tallygate.report.pages import html_report, markdown_report
from tallygate.report.sarif import sarif_report
from tallygate.report.terminal import plain, verdict_rows

HOSTILE = "<script>x</script> [a](http://x.example) ``` @team | \x1b[2J \u202e {0}"
PATH = "a <img> `#1.py"


@pytest.fixture
def outcome(project):
    project.commit("Add", {PATH: UNGUARDED})
    project.commit(f"CVE-2026-0001 {HOSTILE}", {PATH: GUARDED.replace("(name)", f'("{HOSTILE}")')})
    project.commit("Tidy", {PATH: UNGUARDED})
    with Repo(project.root) as repo:
        return run_in_process(Audit.of(Change.between(repo, "HEAD~1")))


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


def test_html_and_markdown_keep_text_as_text(outcome):
    rendered = MarkdownIt("commonmark").enable("table").render(markdown_report(outcome.verdict))
    for page in (Page(html_report(outcome.verdict, outcome.facts)), Page(rendered)):
        assert not page.tags & {"script", "img", "a", "link"}
        assert page.text.count("<script>x</script>") >= 2
        assert PATH in page.text
        assert "\x1b" not in page.text
        assert "\u202e" not in page.text
        assert "no coverage report was given" in page.text


def test_terminal_and_graph_keep_text_as_text(outcome):
    text = plain(verdict_rows(outcome.verdict))
    assert text.startswith(f"error[security-fix-removed] {PATH}:3\n")
    assert "\x1b" not in text
    assert "\\x1b[2J \\u202e" in text
    assert "<script" not in "".join(history_graph(outcome.facts["history"]))


def test_sarif_has_what_code_scanning_requires(outcome):
    (run,) = sarif_report(outcome.verdict)["runs"]
    (result,), (rule,) = run["results"], run["tool"]["driver"]["rules"]
    assert (result["ruleId"], result["level"]) == (rule["id"], "error")
    assert all(rule[part]["text"] for part in ("shortDescription", "fullDescription", "help"))
    location = result["locations"][0]["physicalLocation"]
    assert location["artifactLocation"]["uri"] == "a%20%3Cimg%3E%20%60%231.py"
    assert location["region"]["startLine"] == 3
    assert "\\[a\\](http" in result["message"]["text"]
    assert result["partialFingerprints"]["tallygate/v1"]
