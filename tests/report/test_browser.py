"""The HTML report in headless Chromium, on a phone's screen and on a desk's."""

import shutil

import pytest

from tallygate.report.pages import html_report

playwright = pytest.importorskip("playwright.sync_api")
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")]
HEIGHT = 800


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        flags = ["--disable-background-networking", "--disable-component-update"]
        yield driver.chromium.launch(executable_path=CHROMIUM, args=flags)


@pytest.fixture(params=[360, 1280])
def show(request, browser, tmp_path):
    page = browser.new_page(viewport={"width": request.param, "height": HEIGHT})
    asked = []
    page.on("request", lambda each: asked.append(each.url))

    def opened(outcome):
        (file := tmp_path / "report.html").write_text(html_report(outcome.verdict, outcome.facts))
        page.goto(file.as_uri())
        assert asked == [file.as_uri()]
        return page

    yield opened
    page.close()


def fits_its_width(page):
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_large_block_is_answered_on_the_first_screen_and_stays_short(show, large):
    page = show(large)
    assert page.locator("h1").inner_text() == "Blocked"
    box = page.locator("#answers").bounding_box()
    assert box["y"] + box["height"] < HEIGHT
    assert page.evaluate("document.documentElement.scrollHeight") < 4 * HEIGHT
    assert page.locator(".finding:visible").count() == 3
    page.locator(".rest > summary").click()
    assert page.locator(".finding:visible").count() == 241
    assert fits_its_width(page)


def test_one_click_selects_the_approve_command(show, large):
    page = show(large)
    page.locator(".command").first.click()
    selected = page.evaluate("getSelection().toString()").strip()
    assert selected == "tallygate approve --rule test-skipped --reason TEXT"


def test_a_pass_shows_old_beside_new_and_leads_from_a_warning_to_its_line(show, honest):
    page = show(honest)
    old, new = (page.locator(f".behaviour .{side}").bounding_box() for side in ("deleted", "added"))
    is_wide = page.viewport_size["width"] > 1000
    assert (old["y"] == new["y"], old["x"] == new["x"]) == (is_wide, not is_wide)
    colour = "each => getComputedStyle(each).backgroundColor"
    marks = ("executed", "unexecuted", "survived")
    assert len({page.locator(f".file .{mark}").first.evaluate(colour) for mark in marks}) == 3

    warning = page.locator(".cause", has_text="lines-not-executed")
    warning.locator("summary").click()
    warning.get_by_role("link").click()
    assert "total -= 5" in page.locator(":target").inner_text()
    assert fits_its_width(page)
