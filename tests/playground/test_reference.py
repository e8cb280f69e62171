"""The examples on the page at /docs work."""

from playwright.sync_api import expect

# Each operation, with a part of the reply that the page must show.
REPLIES = {
    "label_batch": '{"id":"42","labels":',
    "get_model": '"name": "chat"',
    "label_transcript": '"speaker":"Bob"',
    "write_workbook": "Download file",
}


def test_try_it_out_works_with_the_examples_as_they_stand(tab, server):
    tab.goto(f"{server.url}/docs")
    for operation, shown in REPLIES.items():
        part = tab.locator(f".opblock[id$={operation}]")
        part.locator(".opblock-summary-control").click(no_wait_after=True)
        part.locator(".try-out__btn").click()
        if operation == "label_batch":
            part.get_by_label("Request content type").select_option("application/x-ndjson")
        part.locator(".execute").click()
        reply = part.locator(".live-responses-table .response")
        expect(reply.locator(".response-col_status")).to_have_text("200")
        expect(reply).to_contain_text(shown)
        expect(reply).not_to_contain_text("parse")
