"""Each page's main flow, in the system's Chromium."""

import os
import re
import shutil

import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)

pytestmark = pytest.mark.skipif(not CHROMIUM and not os.environ.get("CI"), reason="Chromium is not installed")
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def new_page(everything):
    with everything.serving() as address, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        yield lambda **options: browser.new_page(base_url=address, **options)


@pytest.fixture(scope="module")
def tab(new_page):
    return new_page()


@pytest.fixture
def page(tab):
    """Any script error, or anything that the content security policy blocks, fails the test."""
    yield tab
    assert not tab.page_errors()
    assert not [message.text for message in tab.console_messages() if "Content Security Policy" in message.text]


def listed(page):
    return page.locator("#results .things > li")


def test_a_pasted_recipe_gets_a_rating(page):
    page.goto("/")
    page.get_by_role("link", name="Rate a draft").click()
    page.get_by_label("The whole recipe").fill("Tart\n2 tbsp brown butter\n1 lemon\nBake it.")
    page.get_by_role("button", name="Read it and predict").click()
    expect(page.locator("textarea[name=ingredients]")).to_have_value("2 tbsp brown butter\n1 lemon")
    expect(page.locator("#results")).to_contain_text(re.compile("90% interval.*What moves it", re.DOTALL))
    quick = float(page.locator(".big").inner_text())
    page.get_by_label("Minutes").fill("300")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    assert float(page.locator(".big").inner_text()) < quick


def test_a_case_and_a_file_are_predicted(page):
    page.goto("/tabular/")
    page.get_by_label("Promotion").select_option("cake")
    page.get_by_role("button", name="Predict", exact=True).click()
    expect(page.locator("#results")).to_contain_text("Predicted sales")
    page.get_by_text("Predict a whole file").click()
    rows = b"day,shop,celsius,promotion,till\n2025-06-07,north,16,cake,left\n"
    page.get_by_label("A CSV file").set_input_files({"name": "days.csv", "mimeType": "text/csv", "buffer": rows})
    with page.expect_download() as download:
        page.get_by_role("button", name="Download predictions").click()
    assert pd.read_csv(download.value.path()).predicted[0] > 900


def test_a_card_is_resized_and_printed(page):
    page.goto("/blend/")
    expect(page.locator(".chart svg")).to_be_visible()
    page.get_by_role("link", name="Recipe card", exact=True).first.click()
    flour = page.locator(".recipe ul li", has_text="flour").first
    expect(flour).to_contain_text("cup")
    page.get_by_label("Grams").check()
    expect(flour).to_contain_text(re.compile(r"\d+ g "))
    single = flour.inner_text().split()[0]
    page.get_by_label("Batches").fill("2")
    expect(flour).not_to_contain_text(single)
    page.emulate_media(media="print")
    expect(page.get_by_role("button", name="Print")).to_be_hidden()
    expect(flour).to_be_visible()
    page.emulate_media(media="screen")
    page.get_by_role("link", name="Outliers").click()
    expect(page.locator(".things > li").first).to_be_visible()


def test_the_worklist_is_cut_filtered_downloaded_and_followed_up(page):
    page.goto("/inspections/")
    expect(page.locator(".chart svg").first).to_be_visible()
    (district,) = page.get_by_label("Neighbourhood").select_option(index=1)
    page.get_by_label("Capacity").fill("4")
    expect(listed(page)).to_have_count(4)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download CSV").click()
    saved = pd.read_csv(download.value.path())
    assert saved.neighbourhood.tolist() == [district] * 4
    listed(page).first.get_by_role("link").click()
    expect(page.get_by_role("heading", name=saved["name"][0])).to_be_visible()
    expect(page.locator(".visits tbody tr").first).to_be_visible()
    page.get_by_role("link", name="Forecast a visit").click()
    expect(page.locator("#results")).to_contain_text("Severe")


def test_products_are_found_as_they_are_typed(page):
    page.goto("/grocery/")
    page.get_by_label("Product").press_sequentially("whole mil")
    expect(page).to_have_url(re.compile(r"text=whole\+mil"))
    expect(listed(page).first).to_contain_text("Whole Milk")
    expect(page.get_by_label("Product")).to_be_focused()
    listed(page).first.get_by_role("link", name="Similar").click()
    expect(listed(page).first).to_contain_text("Milk")


def test_a_customer_has_two_lists(page):
    page.goto("/grocery/recommend")
    page.get_by_label("Customer").fill("3")
    expect(page.locator("#results h2")).to_have_text(["Buy again", "New to them"])


def test_a_new_customer_rates_by_keyboard_and_narrows_the_list(page):
    page.goto("/grocery/to_rate")
    page.get_by_label("Find others to rate").fill("goat milk")
    expect(page.locator(".rating > li").first).to_contain_text("Goat Milk")
    page.keyboard.press("Tab")
    for _ in range(4):
        page.keyboard.press("ArrowRight")
    expect(page).to_have_url(re.compile(r"%5D=5"))
    expect(listed(page)).to_have_count(10)
    page.get_by_label("Long tail").select_option("1")
    expect(listed(page).filter(has_text="long tail")).to_have_count(10)
    page.get_by_label("Aisle").select_option("wine")
    expect(listed(page).filter(has_not_text="wine ·")).to_have_count(0)
    expect(page.locator(".rating > li").first.locator(":checked")).to_have_value("5")


def test_segments_lead_to_rules_and_rules_to_a_basket(page):
    page.goto("/grocery/segments")
    page.get_by_role("link", name="What they buy together").first.click()
    expect(page.get_by_label("Segment")).to_have_value("1")
    page.goto("/grocery/rules")
    first, second = page.locator("tbody tr").first.get_by_role("link").all_inner_texts()
    page.get_by_role("link", name=first, exact=True).first.click()
    expect(page.locator("#results")).to_contain_text(f"Rules that start from {first}")
    page.get_by_role("link", name="Basket").click()
    page.get_by_label("Add a product").fill(first)
    page.locator(".matches").get_by_role("link", name=first, exact=True).click()
    expect(page.locator(".ranked")).to_contain_text(second)


def test_a_title_is_found_and_its_likes_are_filtered(page):
    page.goto("/media/search?text=amber")
    listed(page).first.get_by_role("link", name="Similar").click()
    for by in ("Summary", "Critics", "Correlation", "Hybrid"):
        page.get_by_label(by).check()
        expect(page).to_have_url(re.compile(f"by={by.lower()}"))
    page.get_by_label("Type").select_option("game")
    expect(listed(page).filter(has_text="game ·")).to_have_count(10)


def test_a_review_is_checked_against_its_score(page):
    page.goto("/media/sentiment")
    page.locator("textarea").fill("The music is wonderful and the cast is brilliant.")
    for score, verdict in (("0", "Text and score disagree"), ("9", "No clear mismatch")):
        page.get_by_label("Score given").fill(score)
        expect(page.locator("#results")).to_contain_text(verdict)
    page.get_by_label("Score given").fill("11")
    expect(page.get_by_role("alert")).to_contain_text("from 0 to 10")
    page.get_by_role("link", name="Mismatches").click()
    page.get_by_label("How many").fill("2")
    expect(listed(page)).to_have_count(2)


def test_titles_are_rated_on_a_phone_without_scripts(new_page):
    phone = new_page(java_script_enabled=False, viewport={"width": 360, "height": 740})
    phone.goto("/media/recommend")
    phone.locator(".rating > li").first.get_by_label("10", exact=True).check()
    phone.get_by_role("button", name="Recommend").click()
    expect(listed(phone)).to_have_count(10)
    for path in ("/", "/inspections/worklist", "/grocery/rules", "/blend/styles", "/media/mismatches"):
        phone.goto(path)
        assert phone.evaluate("document.documentElement.scrollWidth") == 360, path
