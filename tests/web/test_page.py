import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from benchmarks.serving import served

MARKUP = "<img src=x onerror=alert(1)>"
EXPORT = f"Name,Year,Letterboxd URI,Rating\nFilm 1,,x,5\nFilm 2,,x,1\n{MARKUP},2040,x,4\n"
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("The page's tests need chromium on PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser):
    """A page that must raise no error and ask no other host."""
    page, faults = browser.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda r: "//127.0.0.1:" in r.url or faults.append(r.url))
    yield page
    page.close()
    assert not faults


def titles(page):
    expect(page.locator(".ticket").first).to_be_visible()
    expect(page.locator("[aria-busy=true]")).to_have_count(0)
    return page.locator(".ticket bdi").all_inner_texts()


def test_ratings_change_the_list_and_survive_a_kill(page, saved, home):
    with served(saved("bayes"), home) as (address, _):
        page.goto(address)
        page.locator(".starters .row").first.get_by_label("4.5 stars").click()
        page.get_by_role("button", name="See the whole list").click()
        expect(page.locator(".ticket")).to_have_count(20)
        before, first = titles(page), page.locator(".ticket bdi").first

        page.get_by_role("button", name="Not for me").first.click()
        expect(first).not_to_have_text(before[0])
        page.get_by_role("button", name="Undo").click()
        expect(page.locator(".ticket bdi")).to_have_text(before)

        page.locator(".ticket").first.get_by_label("3 stars").focus()
        page.keyboard.press("ArrowRight")
        page.keyboard.press("Enter")
        expect(page.get_by_text("your 2 ratings")).to_be_visible()
        after = titles(page)
        assert before[0] not in after
        expect(page.locator(".ticket").first.locator(":focus")).to_have_count(1)

    page.get_by_label("Genre").select_option("Drama")
    expect(page.get_by_text("isn’t answering")).to_be_visible()
    with served(saved("bayes"), home) as (address, _):
        page.goto(address)
        assert titles(page) == after
        page.get_by_role("link", name="Your films").click()
        expect(page.get_by_role("button", pressed=True)).to_have_count(2)


def test_an_export_is_matched_filtered_shared_and_downloaded(page, saved, home, trained):
    with served(saved("bayes"), home) as (address, _):
        page.goto(address)
        with page.expect_file_chooser() as chooser:
            page.get_by_role("button", name="Choose a file").click()
        chooser.value.set_files(
            {"name": "a.csv", "mimeType": "text/csv", "buffer": EXPORT.encode()}
        )
        expect(page.get_by_role("status")).to_contain_text("2 of 3 matched")
        page.get_by_label("Genre").select_option("Drama")
        expected = (
            trained("bayes").recommend(ratings={1: 5, 2: 1}, genre="Drama")["title"].to_list()
        )
        expect(page.locator(".ticket bdi")).to_have_text(expected)
        with page.expect_download() as download:
            page.get_by_role("button", name="Download for Letterboxd").click()
        assert f",{expected[0]}," in download.value.path().read_text()

        page.get_by_role("link", name="didn’t match").click()
        expect(page.locator(".row bdi")).to_have_text([MARKUP])
        page.get_by_label("Their name").fill(MARKUP)
        page.keyboard.press("Enter")
        expect(page.locator(".starters")).to_be_visible()
        page.get_by_label("Profile").select_option("Me")
        expect(page.locator(".ticket")).to_have_count(4)
        page.get_by_role("link", name="For you").click()
        page.get_by_label(MARKUP, exact=True).check()
        expect(page.locator(".ticket").first).to_contain_text(MARKUP)
        expect(page.locator("main img")).to_have_count(0)


def test_search_similar_and_a_known_user_behind_a_token(page, saved, home, trained):
    model, token = trained("als"), "sixteen-letters!"
    with served(saved("als"), home, "--token", token) as (address, _):
        page.goto(address)
        page.get_by_label("Token").fill(token)
        page.keyboard.press("Enter")
        page.get_by_placeholder("User id").fill("7")
        page.keyboard.press("Enter")
        assert titles(page) == model.recommend(7)["title"].to_list()
        page.keyboard.press("/")
        page.keyboard.type("film 123")
        expect(page.locator(".row bdi").first).to_have_text("Film 123")
        page.get_by_role("link", name="Similar").first.click()
        expect(page.locator(".row bdi")).to_have_text(model.similar(123)["title"].to_list())
