"""Real browsers for the tests of pages: Chromium and Firefox, at desktop and phone widths.

Selenium is imported late, so that the other tests in this folder run without it.
"""

import os
import shutil
import sys
from pathlib import Path

import pytest

WIDTHS = {"desktop": 1280, "phone": 360}
NEEDS_BROWSER = pytest.mark.needs("selenium")


def program(*names):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    for name in names:
        if found := shutil.which(name, path=path):
            return found
    pytest.skip(f"{names[0]} is not installed")


def start_chromium(downloads):
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium", "chromium-browser")
    options.enable_bidi = True
    options.add_argument("--headless")
    options.add_argument("--disable-gpu")
    options.add_argument("--disable-dev-shm-usage")
    options.add_argument("--disable-background-networking")
    options.add_argument("--disable-component-update")
    options.add_argument(
        "--host-resolver-rules=MAP * ~NOTFOUND,EXCLUDE localhost,EXCLUDE 127.0.0.1"
    )
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")  # Chromium won't start as root without it.
    downloading = {
        "download.default_directory": str(downloads),
        "profile.default_content_setting_values.automatic_downloads": 1,
    }
    options.add_experimental_option("prefs", downloading)
    return webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver")))


def start_firefox(downloads):
    from selenium import webdriver

    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr", "firefox")
    options.enable_bidi = True
    options.add_argument("--headless")
    options.set_preference("network.dns.disabled", True)  # Loopback needs no lookup.
    options.set_preference("browser.download.folderList", 2)  # The folder named below.
    options.set_preference("browser.download.dir", str(downloads))
    options.set_preference("browser.download.alwaysOpenPanel", False)
    return webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver")))


class Page:
    """A browser's tab. Elements are named by CSS selectors; `driver` is Selenium's own."""

    def __init__(self, driver, downloads):
        self.driver = driver
        self.downloads = downloads
        self.errors = []
        driver.script.add_javascript_error_handler(lambda error: self.errors.append(error.text))

    def resize(self, width, height=800):
        viewport = {"width": width, "height": height}
        self.driver.browsing_context.set_viewport(self.driver.current_window_handle, viewport)

    def open(self, address):
        self.driver.get(address.as_uri() if isinstance(address, Path) else address)

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def wait(self, condition, seconds=30):
        """Give the first true result of a function."""
        from selenium.webdriver.support.wait import WebDriverWait

        return WebDriverWait(self.driver, seconds, 0.02).until(lambda _: condition())

    def visible(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])]"
        return self.run(script + ".filter(each => each.checkVisibility())", selector)

    def find(self, selector):
        """Wait for a visible element."""
        return self.wait(lambda: self.visible(selector))[0]

    def texts(self, selector):
        """Give the text of the elements that are visible now."""
        script = "return [...document.querySelectorAll(arguments[0])]"
        script += ".filter(each => each.checkVisibility()).map(each => each.textContent.trim())"
        return self.run(script, selector)

    def click(self, selector):
        self.find(selector).click()

    def fill(self, selector, *keys):
        field = self.find(selector)
        field.clear()
        field.send_keys(*keys)

    def download(self, selector):
        """Click, and give the file that the browser saves."""
        for old in self.downloads.iterdir():
            old.unlink()
        self.click(selector)

        def finished():
            files = list(self.downloads.iterdir())
            if len(files) != 1 or files[0].suffix in (".crdownload", ".part"):
                return None
            is_draft = files[0].name.startswith(".") or not files[0].exists()
            return None if is_draft or not files[0].stat().st_size else files[0]

        return self.wait(finished)

    def fits(self):
        """Say whether the page can be read without scrolling sideways."""
        root = "document.documentElement"
        return self.run(f"return {root}.scrollWidth <= {root}.clientWidth")


@pytest.fixture(
    scope="session",
    params=[
        pytest.param(start_chromium, id="chromium", marks=NEEDS_BROWSER),
        pytest.param(start_firefox, id="firefox", marks=NEEDS_BROWSER),
    ],
)
def browser(request, tmp_path_factory):
    downloads = tmp_path_factory.mktemp("downloads")
    with request.param(downloads) as driver:
        yield Page(driver, downloads)


def _at_width(browser, width):
    browser.errors.clear()
    browser.resize(width)
    yield browser
    browser.driver.delete_all_cookies()
    browser.open("about:blank")  # This also fails if a page has opened a dialog.
    assert not browser.errors


@pytest.fixture(params=WIDTHS)
def page(browser, request):
    """Each browser at each width. An uncaught error in a script fails the test."""
    yield from _at_width(browser, WIDTHS[request.param])


@pytest.fixture
def desktop(browser):
    """Each browser once, for what doesn't depend on the width."""
    yield from _at_width(browser, WIDTHS["desktop"])
