"""Transcripts and corrections in a real browser, against a real server."""

import csv
import json
from collections import Counter

from playwright.sync_api import expect

from tests.playground.browser import ROOT, acts, choose_files, download, send, visit
from turntag.api.routes.transcripts import MAX_FILE_BYTES
from turntag.transcripts import Columns, read_rows

MARKUP = "<img src=x onerror=alert(1)><b>hi</b>"
AWKWARD = ["=1+1", "'=1+1", "+1", "-5", "- no", "@Zoë", 'a "b", c', "two\nlines", "'tis", "نعم"]


def correct(place):
    """Choose another act in this message or row, and return it."""
    chooser = place.get_by_label("Right act")
    predicted = chooser.input_value()
    names = chooser.locator("option").evaluate_all("all => all.map(option => option.value)")
    other = next(name for name in names if name != predicted)
    chooser.select_option(other)
    expect(place.locator(".act")).to_have_text(other)
    return other


def test_a_dropped_transcript_is_labelled_and_charted(page, server):
    sample = (ROOT / "examples" / "support.csv").read_text()
    files = page.evaluate_handle(
        """text => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([text], "support.csv"));
            transfer.items.add(new File(["Ann: Hello"], "second.txt"));
            return transfer;
        }""",
        sample,
    )
    page.dispatch_event("#drop", "drop", {"dataTransfer": files})
    rows = server.http.post("/transcripts?output=json", content=sample).json()["rows"]
    ids = [row["conversation_id"] for row in rows]
    by_conversation = sorted(rows, key=lambda row: ids.index(row["conversation_id"]))
    expect(page.locator("#rows .act")).to_have_text([row["act"] for row in by_conversation])
    expect(page.locator("#transcript-status")).to_contain_text("speaker from 'speaker'")
    expect(page.locator("#reading")).to_be_hidden()
    charted = page.locator("#chart figcaption").all_inner_texts()
    assert set(charted) == {row["speaker"] for row in rows}
    assert sum(map(int, page.locator("#chart .bar :last-child").all_inner_texts())) == len(rows)
    page.get_by_label("one of 2 files").select_option("second.txt")
    expect(page.locator("#rows li .said")).to_have_text(["Hello"])


def test_a_download_is_what_is_on_screen(page, tmp_path):
    file = tmp_path / "talk.json"
    file.write_text(json.dumps([{"text": text, "id": 2**60 + 1} for text in AWKWARD]))
    uploads = []
    page.on("request", lambda request: "/transcripts?" in request.url and uploads.append(request))
    page.locator("#file").set_input_files(file)
    expect(page.locator("#rows .act")).to_have_count(len(AWKWARD))
    file.unlink()
    correct(page.locator("#rows li").first)
    shown = page.locator("#rows .act").all_inner_texts()
    for button, extension in [("CSV", "csv"), ("JSON Lines", "jsonl"), ("Excel", "xlsx")]:
        saved = download(page, button, tmp_path)
        assert saved.name == f"talk.labelled.{extension}"
        rows = list(read_rows([saved], Columns()))
        assert [row.text for row in rows] == AWKWARD
        assert [row.others["act"] for row in rows] == shown
        assert {str(row.others["id"]) for row in rows} == {str(2**60 + 1)}
        assert [bool(row.others.get("confidence")) for row in rows[:2]] == [False, True]
    assert (tmp_path / "talk.labelled.csv").read_text("utf-8").startswith("\ufeff")
    assert len(uploads) == 1


def test_options_are_asked_for_and_belong_to_one_file(page):
    table = "Vorgang;Wer;said;note\n1;José;Très bien;x\n2;Ann;Hello;y\n"
    choose_files(page, {"odd.csv": table.encode("cp1252")})
    problem = page.locator("#transcript-problem")
    expect(problem).to_contain_text("under “Encoding”")
    expect(problem).to_be_in_viewport()
    page.get_by_label("Encoding").select_option("cp1252")
    expect(problem).to_contain_text("under “Text column”")
    page.get_by_label("Text column").select_option("said")
    expect(page.locator("#transcript-status")).to_contain_text("1 conversation, 0 speakers")
    expect(page.locator("#one-conversation")).to_be_in_viewport()
    page.get_by_label("Speaker column").select_option("Wer")
    page.get_by_label("Conversation column").select_option("Vorgang")
    expect(page.locator("#rows figcaption")).to_have_text(["1", "2"])
    expect(page.locator("#rows li").first).to_contain_text("JoséTrès bien")
    expect(page.locator("#one-conversation")).to_be_hidden()

    choose_files(page, {"plain.csv": "Wer,said,text\nAnn,no,José\n".encode()})
    expect(page.locator("#rows li .said")).to_have_text(["José"])
    expect(page.get_by_label("Speaker column")).to_be_visible()
    page.locator("#files").select_option("odd.csv")
    expect(page.locator("#rows figcaption")).to_have_text(["1", "2"])


def test_a_known_export_needs_no_choice(page):
    page.locator("#file").set_input_files(ROOT / "tests/transcripts/exports/deepgram.json")
    expect(page.locator("#transcript-status")).to_contain_text("Deepgram")
    expect(page.locator("#reading")).to_be_hidden()


def test_what_cannot_be_read_is_called_what_it_is(page):
    limit = f"{MAX_FILE_BYTES >> 20} MB"
    expect(page.locator("#drop")).to_contain_text(limit)
    for name, content, cause in [
        ("chat.png", (ROOT / "docs" / "playground.png").read_bytes(), "an image"),
        ("long.txt", b"x" * (MAX_FILE_BYTES + 1), f"larger than {limit}"),
    ]:
        choose_files(page, {name: content})
        expect(page.locator("#transcript-problem")).to_contain_text(cause)
        expect(page.locator("#reading")).to_be_hidden()


def test_every_row_and_speaker_can_be_reached(page, server):
    texts = ["Where is order {}?", "Thank you for order {}!"]
    content = "".join(f"P{n % 14}: {texts[n % 2].format(n)}\n" for n in range(620)).encode()
    choose_files(page, {"long.txt": content})
    expect(page.locator("#rows li")).to_have_count(100)
    page.locator("#rows + .pages select").select_option("601\u2013620 of 620")
    expect(page.locator("#rows li").last).to_contain_text("order 619")
    page.locator("#chart + .pages").get_by_text("Next").click()
    expect(page.locator("#chart figcaption")).to_have_text(["P12", "P13"])
    rows = server.http.post("/transcripts?output=json", content=content).json()["rows"]
    [(act, count)] = Counter(row["act"] for row in rows).most_common(1)
    page.get_by_label("Filter by act").select_option(label=f"{act} ({count})")
    expect(page.locator("#rows .act")).to_have_text([act] * 100)
    expect(page.locator("#rows + .pages option").last).to_contain_text(f"{count} of {count}")


def test_corrections_are_saved_with_their_history_for_training(page, server, tmp_path):
    model = server.http.get("/models/chat").json()
    depth = model["d1"] + model["d2"]
    send(page, "Shall I book it?", "ok")
    typed_act = correct(page.locator("#turns li").last)
    rows = [{"ticket": "a", "speaker": "+44 7700", "text": text} for text in AWKWARD]
    rows[-1:-1] = [{"ticket": "b", "text": "elsewhere"}, {"ticket": "a", "text": " "}]
    choose_files(page, {"talk.json": json.dumps(rows).encode()})
    expect(page.locator("#rows .act")).to_have_count(len(AWKWARD) + 1)
    row_act = correct(page.locator("#rows li", has_text=AWKWARD[-1]))

    page.reload()
    expect(page.locator("#turns .act").last).to_have_text(typed_act)
    expect(page.locator("#corrected code")).to_have_text(
        "turntag train corrections.csv --from chat --out my-chat"
    )
    saved = download(page, "Download corrections.csv", tmp_path)
    header, *cells = csv.reader(saved.read_text("utf-8-sig").splitlines(keepends=True))
    assert header == ["conversation_id", "speaker", "text", "act"]
    assert [cell for row in cells for cell in row if cell[:1] in set("=+@")] == []
    conversations = {}
    for row in read_rows([saved], Columns(labelled=True)):
        conversations.setdefault(row.conversation_id, []).append((row.speaker, row.text, row.act))
    history = [("+44 7700", text, None) for text in AWKWARD[:-1][-depth:]]
    assert list(conversations.values()) == [
        [("user", "Shall I book it?", None), ("agent", "ok", typed_act)],
        [*history, ("+44 7700", AWKWARD[-1], row_act)],
    ]


def test_corrections_are_shared_by_tabs_and_can_be_taken_back(page, server):
    send(page, "Hello")
    chosen = correct(page.locator("#turns li"))
    other = visit(page.context.new_page(), server)
    send(other, "Thanks")
    correct(other.locator("#turns li"))
    expect(page.locator("#corrected .said")).to_have_text(["Hello", "Thanks"])
    page.get_by_role("button", name="Remove all").click()
    expect(page.locator("#turns .act")).to_have_text(acts(["Hello"]))
    page.get_by_role("button", name="Undo removal").click()
    expect(page.locator("#turns .act")).to_have_text(chosen)
    page.get_by_label("Right act").select_option(acts(["Hello"]))
    expect(page.locator("#corrected .said")).to_have_text(["Thanks"])


def test_users_text_stays_text_and_fits_a_phone(page):
    page.set_viewport_size({"width": 320, "height": 640})
    text = MARKUP + "w" * 300
    send(page, text, text)
    content = json.dumps([{"speaker": text, "text": text, text: 1}]).encode()
    choose_files(page, {f"{MARKUP}.json": content, "second.txt": b""})
    correct(page.locator("#rows li"))
    for place in ["#turns", "#label-text", "#history", "#reading", "#rows", "#chart", "#corrected"]:
        expect(page.locator(place)).to_contain_text(text)
    expect(page.locator("#transcript-status")).to_contain_text(MARKUP)
    expect(page.locator("img, b")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth") == 320
