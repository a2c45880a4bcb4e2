"""Each view in Firefox. Playwright cannot drive Debian's build, so Selenium does."""

import shutil
import time

import pytest
from browsing import PATIENCE

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
DRIVER = shutil.which("geckodriver")
PREFERENCES = {"network.dns.disabled": True, "browser.download.folderList": 2}  # 2: to the folder that is named

pytestmark = pytest.mark.skipif(not (FIREFOX and DRIVER), reason="Firefox and geckodriver are not on the PATH.")


@pytest.fixture
def firefox(folder):
    from selenium import webdriver

    options = webdriver.FirefoxOptions()
    options.add_argument("-headless")
    for name, value in (PREFERENCES | {"browser.download.dir": str(folder)}).items():
        options.set_preference(name, value)
    with webdriver.Firefox(options, webdriver.FirefoxService(DRIVER)) as driver:
        driver.set_window_size(1280, 800)
        driver.implicitly_wait(PATIENCE / 1000)
        yield driver


@pytest.mark.parametrize("where", ["server", "site"])
def test_each_view_works(firefox, request, where):
    def find(selector):
        return firefox.find_element("css selector", selector)

    def says(selector, words):
        deadline = time.monotonic() + PATIENCE / 1000
        while words not in find(selector).text and time.monotonic() < deadline:
            time.sleep(0.1)
        return words in find(selector).text

    def follow(link):
        firefox.execute_script("location.hash = arguments[0]", link)

    firefox.get(request.getfixturevalue(where))
    find("body[aria-busy=false] #play").click()
    assert says("#verdict", "Converged")
    follow("view=remember&at=end")
    assert says("#outcome", "Recalled pattern 1 exactly")
    follow("view=compare&data=xor&at=end")
    assert says("#compare", "not linearly separable")
    find("#take").click()
    find("dialog[open] [value=picture]").click()
    assert says("#saved", "Saved")
    find("#close").click()

    follow("view=exercise")
    for cell in firefox.find_elements("css selector", "#answer input"):
        cell.send_keys("1")
    find("#mark").click()
    assert says("#feedback", "Step 1 should give")
