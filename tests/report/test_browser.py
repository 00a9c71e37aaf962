"""The HTML report in Chromium."""

from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import sync_playwright

import audit
from audit.cli.demo_data import demo_spec
from tests.helpers import program


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"))


@pytest.fixture
def report():
    spec = demo_spec()
    audit.run(spec, overrides={"model.threshold": 0.4}, history="history")
    return audit.run(spec, history="history").save("out", "html")[0].absolute().as_uri()


def test_the_explorer_follows_the_threshold_and_the_costs_and_nothing_is_fetched(browser, report):
    page, requests, errors = browser.new_page(), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.goto(report)

    def shown(name):
        return page.locator(f"output[name={name}]").inner_text()

    assert shown("threshold") == "0.5"
    page.fill("[name=position]", "120")
    page.fill("[name=false_negative]", "500")
    calls = demo_spec()["dataset"]["source"].query("called_at >= '2025-09-01'")
    flagged, bought = calls.score >= float(shown("threshold")), calls.bought == "yes"
    alarms, misses = (flagged & ~bought).sum(), (~flagged & bought).sum()
    assert (shown("fp"), shown("fn"), shown("recall")) == (
        f"{alarms:,}",
        f"{misses:,}",
        f"{flagged[bought].mean():.1%}",
    )
    assert float(shown("cost")) == pytest.approx((8 * alarms + 500 * misses) / len(calls), rel=1e-3)
    assert (requests, errors) == ([report], [])


def test_it_is_complete_without_javascript_and_fits_a_phone(browser, report):
    page = browser.new_context(java_script_enabled=False, viewport={"width": 360, "height": 700}).new_page()
    page.goto(report)
    assert page.locator("figure svg").count() >= 12 and not page.locator("#explorer").is_visible()
    assert page.locator("#leakage .finding.fail").is_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.evaluate("[...document.links].every(link => document.querySelector(link.hash))")


@pytest.mark.parametrize("width", [360, 1100])
def test_axe_finds_nothing_serious(browser, report, width):
    page = browser.new_page(viewport={"width": width, "height": 800})
    for address in (report, Path("history/index.html").absolute().as_uri()):
        page.goto(address)
        violations = Axe().run(page).response["violations"]
        serious = [violation for violation in violations if violation["impact"] in ("serious", "critical")]
        assert [(violation["id"], violation["nodes"][0]["html"]) for violation in serious] == []
