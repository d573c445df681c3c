"""Headless Chromium, driven by Playwright."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

# The shell has no window of its own to draw, so a new tab costs it a fifth of the time.
_PROGRAMS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
CHROMIUM = next(filter(None, map(shutil.which, _PROGRAMS)), None)
needs_chromium = pytest.mark.skipif(not CHROMIUM, reason="there is no chromium on PATH, so browser checks skip")

_FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
]
if CHROMIUM and "shell" not in CHROMIUM:
    # Each window would load its address bar's menus. This list replaces Playwright's.
    _FLAGS.append(
        "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,SpareRendererForSitePerProcess,PaintHolding,"
        "AimEnabled,HttpsUpgrades,LensOverlay,MediaRouter,OptimizationHints,NetworkTimeServiceQuerying,PreconnectToSearch"
    )
# Without its scripts a page still works, but by other steps than a test expects. So clicks wait for them.
_HOLD_CLICKS = """
const held = new CSSStyleSheet();
held.replaceSync("* { pointer-events: none !important }");
document.adoptedStyleSheets = [held];
addEventListener("DOMContentLoaded", () => (document.adoptedStyleSheets = []));
"""


@contextmanager
def chromium():
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=CHROMIUM, args=_FLAGS) as browser:
        yield browser


@contextmanager
def tab(browser, **options):
    """Fails if a script throws, or if the content security policy has to block anything."""
    faults = []
    with browser.new_context(**{"locale": "en-US"} | options) as context:
        if options.get("java_script_enabled", True):
            context.add_init_script(_HOLD_CLICKS)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        yield page
    assert faults == []


PHONE = {"viewport": {"width": 360, "height": 700}, "has_touch": True, "is_mobile": True}


def button(page, name):
    return page.get_by_role("button", name=name, exact=True).first


def press(page, name):
    button(page, name).click()


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).first.click()
    page.wait_for_load_state()


def notice(page):
    return page.locator("#notice")


def refresh_now(page):
    """Spares the wait for the page's next refresh."""
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
