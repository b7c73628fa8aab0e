"""Names, categories and labels stay text: on the page, in its layout and in its curl calls."""

import csv
import io
import json
import os
import subprocess

import pytest
from playwright.sync_api import expect

from tests.page.steps import (
    button,
    choose_file,
    field,
    keep_it_quick,
    last_segment,
    link,
    open_tab,
    settle,
    train,
    unfold,
)
from tests.support.processes import Service

pytestmark = pytest.mark.slow

COLUMN = "<img src=x> it's $HOME `id` \\ " + "very_long_name" * 6
CATEGORY = '<script>x</script> "it\'s" $(pwd)'
LABEL = "<i>bad</i> & 'worse': " + "w" * 60
TARGET = "<u>outcome</u>"
TABS = ["Tree", "Rules", "Quality", "Risk", "Check", "Predict", "Publish", "Export"]


def awkward_table():
    text = io.StringIO()
    rows = [[(CATEGORY, "plain")[i % 2], i % 7, (LABEL, "__proto__")[i % 2]] for i in range(60)]
    csv.writer(text).writerows([[COLUMN, "constructor", TARGET], *rows])
    return text.getvalue()


def assert_sound(page, *texts):
    main = page.locator("main")
    settle(page)
    for text in texts:
        expect(main).to_contain_text(text)
    expect(main.locator("img[src=x], script, i, u")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def run_last_snippet(page, **variables):
    unfold(page, "The same with curl")
    command = page.locator(".curl pre").last.text_content()
    environment = {**os.environ, **variables}
    done = subprocess.run(["sh", "-c", command], capture_output=True, check=True, env=environment)
    page.locator("[open] > summary", has_text="The same with curl").click()
    return json.loads(done.stdout)


@pytest.mark.parametrize("width", [1280, 360])
def test_markup_and_long_names_show_as_text_within_the_screen(page, width):
    page.set_viewport_size({"width": width, "height": 800})
    choose_file(page, awkward_table(), "<u>file.csv")
    keep_it_quick(page)
    unfold(page, "What you know")
    assert_sound(page, "<u>file.csv", COLUMN, CATEGORY, TARGET)
    train(page)
    assert_sound(page, TARGET, COLUMN, LABEL, "__proto__")
    for tab in TABS:
        open_tab(page, tab)
        assert_sound(page)

    open_tab(page, "Predict")
    page.get_by_role("combobox", name="very_long_name").fill(CATEGORY)
    button(page, "Predict").click()
    expect(page.locator(".answer")).to_have_text(f"{TARGET}: {LABEL}")
    assert_sound(page, CATEGORY)
    assert run_last_snippet(page)["predictions"][0]["label"] == LABEL

    for action, title in (("Compare", "Compare two trees"), ("Edit", "Edit a tree")):
        link(page, action).click()
        assert_sound(page, title, LABEL)
        page.go_back()
    open_tab(page, "Publish")
    field(page, "Model name").fill(f"awkward-{width}")
    field(page, "Note").fill(CATEGORY)
    assert run_last_snippet(page)["name"] == f"awkward-{width}"
    for section, text in (("Models", CATEGORY), ("Jobs", TARGET), ("Data", "<u>file.csv")):
        page.get_by_role("link", name=section, exact=True).click()
        assert_sound(page, text)
    page.goto(f"/#/models/awkward-{width}")
    assert_sound(page, "Versions", CATEGORY, LABEL)


def test_the_page_asks_for_a_key_and_keeps_it_out_of_snippets(page, refusals, tmp_path):
    refusals.update((401, 403))
    full, limited = "full-0123456789abcdef", "predict-0123456789abcdef"
    with Service(tmp_path, env={"MCTREE_API_KEYS": full, "MCTREE_PREDICT_KEYS": limited}) as locked:
        page.goto(locked.url)
        dialog = page.get_by_role("dialog")
        for prompt, key in (
            ("needs a key", "wrong"),
            ("not know", limited),
            ("only predict", full),
        ):
            expect(dialog).to_contain_text(prompt)
            dialog.get_by_label("API key").fill(key)
            page.keyboard.press("Enter")
        button(page, "Try the example").click()
        expect(button(page, "Train")).to_be_visible()

        page.reload()
        expect(button(page, "Train")).to_be_visible()
        unfold(page, "Advanced options")
        assert run_last_snippet(page, MCTREE_API_KEY=full)["dataset_id"] == last_segment(page)
        unfold(page, "The same with curl")
        expect(page.locator(".curl")).to_be_visible()
        assert full not in page.content()

        button(page, "Forget key").click()
        expect(dialog).to_be_visible()
        page.keyboard.press("Escape")
        expect(page.get_by_role("alert")).to_contain_text("key")
        button(page, "Enter a key").click()
        dialog.get_by_label("API key").fill(full)
        page.keyboard.press("Enter")
        expect(button(page, "Train")).to_be_visible()
        page.close()  # it may still be asking a service that is about to stop
