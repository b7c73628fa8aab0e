"""What is typed for one prediction is read as it is shown, and never outlives its case."""

import pytest
from playwright.sync_api import expect

from tests.page.steps import button, field, open_job, trained_job, unfold

pytestmark = pytest.mark.slow


def test_a_model_of_decimal_commas_reads_numbers_as_the_page_writes_them(page, service):
    rows = "".join(f"1,{200 + i}5;{'ab'[i >= 34]}\n" for i in range(60))
    job = trained_job(service, f"dose;outcome\n{rows}".encode(), target="outcome", method="c45")
    open_job(page, job, "tab=predict&open=file")
    field(page, "dose").fill("1.229")
    button(page, "Predict").click()
    expect(page.locator(".answer")).to_have_text("outcome: a")
    expect(button(page, "Try it")).to_be_enabled()
    field(page, "dose").fill("1,229")
    expect(button(page, "Try it")).to_be_disabled()
    button(page, "Predict").click()
    expect(field(page, "dose")).to_be_focused()
    expect(page.get_by_text("Write 1229 or 1.229.")).to_be_visible()

    def choose(name, text):
        file = {"name": name, "mimeType": "text/csv", "buffer": text.encode()}
        page.get_by_label("Cases").set_input_files(file)

    choose("first.csv", "dose;id\n1.229;1\n")
    unfold(page, "Correct how the file is read")
    field(page, "Decimal mark").select_option(".")
    choose("second.csv", "dose;id\n1,229;1\n")
    expect(field(page, "Decimal mark")).to_have_value("")
