"""The service in a browser. With PYMCP_SCREENS set to a folder, each screen is saved there."""

import os

import pytest
from serving import TOKEN, Server

pytestmark = pytest.mark.needs("fastapi", "matplotlib")
ENTER = "\ue007"
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("pages")) as server:
        yield server


@pytest.fixture
def look(request):
    def check(page, screen):
        assert page.fits(), screen
        assert not page.run("return document.querySelector('img[src=x]')")
        if folder := os.environ.get("PYMCP_SCREENS"):
            page.driver.save_screenshot(f"{folder}/{request.node.callspec.id}-{screen}.png")

    return check


def test_from_upload_to_deletion(page, server, data, tmp_path, look):
    file = tmp_path / f"{MARKUP}.csv"
    data.add_prefix(MARKUP).T.to_csv(file)
    page.open(f"{server.url}/#out")
    page.fill("#token", "wrong", ENTER)
    assert "wrong" in page.find("#trouble").text
    look(page, "1-sign-in")
    page.fill("#token", TOKEN, ENTER)
    page.find("#file-expression").send_keys(str(file))
    look(page, "2-form")
    page.click("#check")
    assert f"40: {MARKUP}" in page.find("#preview .facts").text
    look(page, "3-preview")
    page.click("#start")
    page.wait(lambda: page.texts("#status") == ["Done"], 120)
    page.driver.refresh()
    assert page.find("#job-name").text == file.name
    assert page.find("#best td").text.startswith(MARKUP)
    look(page, "4-done")
    page.fill("#top", "5")
    assert len(page.download("#download button").read_text().splitlines()) == 6
    page.click("#explore")
    page.wait(lambda: "/report" in page.driver.current_url and MARKUP in page.find("body").text)
    assert page.run("return window.origin") == "null"
    assert page.texts("#title") == [file.name]
    page.fill("#search", f"{MARKUP}G1", ENTER)
    page.find("#partners")
    page.driver.refresh()
    assert MARKUP in page.download("#partners .save").read_text()
    look(page, "5-report")
    page.open(server.url)
    page.click("nav a[href='#jobs']")
    assert page.find("#jobs tbody a").text == file.name
    look(page, "6-jobs")
    page.click("#jobs tbody a")
    page.click("#delete")
    page.click("#delete-now")
    page.find("#jobs")
    assert file.name not in page.texts("#jobs tbody a")


def test_a_bad_file_the_example_and_cancelling(desktop, server, tmp_path, look):
    page = desktop
    file = tmp_path / f"{MARKUP}.csv"
    file.write_text("gene,a,b,c\nx,1,2,3\ny,1,two,3\n")
    page.open(f"{server.url}/#token={TOKEN}")
    page.find("#file-expression").send_keys(str(file))
    assert TOKEN not in page.driver.current_url
    page.click("#check")
    assert page.find("#refusal").text.startswith(f"{file.name}: ")
    look(page, "7-refusal")
    page.click("#example")
    page.wait(lambda: page.run("return document.querySelector('#file-regulators').files.length"))
    page.click("details:last-child summary")
    assert not page.visible("#option-stability_top")
    page.fill("#option-stability", "10000")
    page.find("#option-stability_top")
    look(page, "8-options")
    page.click("#check")
    page.click("#start")
    page.wait(lambda: "%" in "".join(page.texts("#stage")), 120)
    assert "--regulators simulated-regulators.tsv" in page.find("#command").text
    look(page, "9-running")
    page.click("#cancel")
    page.wait(lambda: page.texts("#status") == ["Cancelled"])
