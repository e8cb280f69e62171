import pytest


def test_speakers_and_wrapped_lines(said):
    content = (
        "Call with the bank\n\nagent 2: Open https://example.com at 10:30\n"
        "and the trouble is this: it is slow\n\nAnna van Dijk (host):\nok :)\nBo:yes\n"
    )
    assert said("a.txt", content) == [
        (None, "Call with the bank"),
        ("agent 2", "Open https://example.com at 10:30 and the trouble is this: it is slow"),
        ("Anna van Dijk (host)", "ok :)"),
        ("Bo", "yes"),
    ]


def test_text_copied_from_a_page_or_a_terminal(said):
    content = "\x1b[32mAnn\xa0Lee\x1b[0m:\xa0Hi\n"
    assert said("a.txt", content) == [("Ann Lee", "Hi")]


@pytest.mark.parametrize(
    ("line", "time"),
    [
        ("[00:01:05] Ann: Hi", "00:01:05"),
        ("Ann (01:05): Hi", "01:05"),
        ("12/03/2026, 9:05 pm - Ann: Hi", "12/03/2026, 9:05 pm"),
    ],
)
def test_times_are_kept(read, line, time):
    [row] = read("a.txt", line)
    assert (row.speaker, row.text, row.others) == ("Ann", "Hi", {"time": time})


def test_without_speakers_each_line_is_an_utterance(said):
    lines = ["Question: why", "Hello, user", "See you at 10:30", "message", "https://example.com"]
    assert said("stdin", "\n".join(lines)) == [(None, line) for line in lines]
