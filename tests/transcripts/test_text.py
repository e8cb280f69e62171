import pytest


def test_speakers_and_wrapped_lines(said):
    content = (
        "Call with the bank\n\nagent 2: Open https://example.com at 10:30\n"
        "and the trouble is this: it is slow\n\nAnna van Dijk (host):\nok :)\nBo:yes\n"
    )
    assert said("a.txt", content) == [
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


STAMPS = [
    "3/4/24, 9:01\u202fPM",
    "04.03.24, 21:01",
    "04/03/2024 21:01",
    "2024-03-04, 9:01 p.m.",
    "4.3.2024 klo 21.01",
    "04/03/24 21.01",
    "2024/3/4 下午9:01",
    "2024. 3. 4. 오후 9:01",
    "2024. 03. 04. 21:01",
    "4.03.24 г., 21:01 ч.",  # noqa: RUF001
    "2024-03-04, 21 h 01",
    "04/03/2024, 9:01 da tarde",
    "٤\u200f/٣\u200f/٢٠٢٤، ٩:٠١ م",  # noqa: RUF001
    "21:01, 04/03/2024",
    "3/4/R6, 21:01:07",
    "3/4/2567 BE, 21:01:07",
    "2024年3月4日 21:01",
    "Mar 4, 2014, 9:01 PM",
    "9:01pm, 4 Mar",
]


@pytest.mark.parametrize("stamp", STAMPS)
@pytest.mark.parametrize("opening", ["{} - ", "[{}] "])
def test_whatsapp_in_any_locale(said, stamp, opening):
    lines = [
        "Messages are end-to-end encrypted.",
        "Tom from work: Hi, you\nMira: said so\n\nat 10:30",
        'Mira changed the subject to "Plan: B"\nand more',
        "\u202a+44 7700 900123\u202c: <Medien ausgeschlossen>",
        "Mira: \u200eBild weggelassen",
        "Mira: IMG-1.jpg (file attached)\nlook",
        'Al "B" Cy: ok \u200e<This message was edited>',
        "Mira: This message was deleted",
        "Mira: POLL:\nLunch?\nOPTION: yes (1 vote)\nOPTION: no (0 votes)",
        "Mira: notes.txt (file attached)\nnotes.txt",
        "Mira: ja <Diese Nachricht wurde bearbeitet>",
    ]
    assert said("a.txt", "".join(f"{opening.format(stamp)}{line}\n" for line in lines)) == [
        ("Tom from work", "Hi, you Mira: said so at 10:30"),
        ("Mira", "look"),
        ('Al "B" Cy', "ok"),
        ("Mira", "ja"),
    ]


MEETINGS = {
    "Zoom chat": "2024-03-04 10:00:01 From Ann Lee to Everyone:\n\tPlan: A\n\tor B?\n"
    '10:00:02 From Bo To Everyone:\n\tReacted to "Plan: A" with 👍\n'
    '10:00:03 From Bo to Ann Lee(direct message):\n\tReplying to "Plan: A"\n\t\n\tok\n',
    "Zoom recording": "00:00:01\tAnn Lee:\tPlan: A\nor B?\n00:00:02\tBo:\tok\n",
    "Otter": "Budget: Q3\nMon, Mar 04, 2024 10:00AM • 45:12\nSUMMARY KEYWORDS\nplan\nSPEAKERS\n"
    "Ann Lee, Bo\n\nAnn Lee  0:03\nPlan: A\nor B?\n\nBo  1:02:03\nok\n\n"
    "Transcribed by https://otter.ai\n",
    "Teams": "Budget-Meeting Recording\n4 March 2024, 13:47\n47m 45s\n\n"
    "Bo started transcription\n\nAnn Lee 0:03\nPlan: A\nor B?\n\nBo 0:09\nok\n\n"
    "Bo stopped transcription\n",
    "Meet": "Budget: Q3 (2024-03-04 10:00 GMT) - Transcript\nAttendees\nAnn Lee, Bo\nTranscript\n"
    "This editable transcript was computer generated and might contain errors.\n"
    "Ann Lee: Plan: A\n00:05:00\nor B?\nBo: ok\nMeeting ended after 00:05:10 👋\n",
    "times below": "Ann Lee (00:03):\nPlan: A or B?\n\nBo (00:09):\nok\n",
    "Zoom in German": "10:00:01 Von Ann Lee an Alle:\n\tPlan: A or B?\n"
    '10:00:02 Von Bo an Alle:\n\tHat auf "Plan: A" mit 👍 reagiert\n'
    '10:00:03 Von Bo an Alle:\n\tAntwort auf "Plan: A"\n\n\tok\n',
    "Zoom in Japanese": "10:00:01 開始 Ann Lee に 全員:\n\tPlan: A or B?\n"
    "10:00:02 開始 Bo に 全員:\n\tok\n",
    "Zoom quoting two lines": "00:00:01\tAnn Lee:\tPlan: A\nor B?\n"
    '00:00:02\tBo:\tReacted to "Plan: A\nor..." with 👍\n'
    '00:00:03\tBo:\tReplying to "Plan: A\nor..."\n\nok\n',
    "Teams in German": "Ann Lee   0:03\nPlan: A or B?\nBo   0:09\nok\nTranskription beendet\n",
    "Teams copied": "AL\nAnn Lee\n0 minutes 3 seconds0:03\nAnn Lee 0 minutes 3 seconds\n"
    "Plan: A or B?\nBO\nBo\n1 minute1:00\nBo 1 minute\nok\n",
    "Webex copied": "from Ann Lee to Everyone:    9:21  AM\nPlan: A\nor B?\n"
    "from Bo to Ann Lee (privately):    9:22  AM\nok\n",
    "Webex saved": "March 4, 2024    9:21 AM    from Ann Lee to everyone:    Plan: A\nor B?\n"
    "March 4, 2024    9:22 AM    from Bo to everyone:    ok\n",
    "Discord": f"{'=' * 62}\nGuild: Work\nChannel: plans\n{'=' * 62}\n\n"
    "[3/4/2024 9:01 AM] Ann Lee (pinned)\nPlan: A\nor B?\n\n{Reactions}\n👍\n\n"
    f"[3/4/2024 9:02 AM] Bo\nok\n\n{'=' * 62}\nExported 2 message(s)\n{'=' * 62}\n",
    "Discord copied": "Ann Lee — Yesterday at 11.26\nPlan: A\nor B?\nImage\n"
    "Bo\n — 3/4/2024 9:02 AM\nok\n",
    "a recent day": "Ann Lee Yesterday 9:01 PM\nPlan: A or B?\nBo Today at 9:02 AM\nok\n",
    "Zoom with reactions below": "10:00:01 From Ann Lee to Everyone:\n\tPlan: A or B?\n"
    "\tBo, Cy:👍\n10:00:02 From Bo to Everyone:\n\tok\n",
    "a missed call": "3/4/24, 21:01 - Ann Lee: Plan: A or B?\n"
    "3/4/24, 21:02 - Bo: Videollamada perdida\n3/4/24, 21:03 - Bo: ok\n",
    "web chat": "Chat started on 4 March\n(10:00:00) *** Bo joined the chat ***\n"
    "(10:00:01) Ann Lee: Plan: A\nor B?\n(10:00:02) Bo: ok\n",
}


@pytest.mark.parametrize("layout", MEETINGS)
def test_titles_notices_and_footers_are_not_speech(said, layout):
    assert said("a.txt", MEETINGS[layout]) == [("Ann Lee", "Plan: A or B?"), ("Bo", "ok")]


def test_a_time_here_and_there_does_not_make_a_timed_file(said):
    content = "[00:01] Ann: Hi\n" + "Bo: Lunch?\nAnn: Yes\n" * 2
    assert [speaker for speaker, _ in said("a.txt", content)] == ["Ann", "Bo", "Ann", "Bo", "Ann"]


@pytest.mark.parametrize("time", ["[00:00.000 --> 00:02.000] ", "[00:01]", "00:00:01"])
def test_timed_lines_without_speakers(said, time):
    assert said("a.txt", f"{time} Hello\n{time} Yes\n") == [(None, "Hello"), (None, "Yes")]


def test_whatsapp_on_an_older_iphone(said):
    content = "04.03.14 21:01:07: Ann joined\n04.03.14 21:01:09: Ann: Hi\n"
    assert said("a.txt", content) == [("Ann", "Hi")]


def test_speech_is_not_taken_for_an_attachment(said):
    texts = ["try shop.com (the cheap one)", "<3", "image", "null and void"]
    content = "".join(f"3/4/24, 09:01 - Ann: {text}\n" for text in texts)
    assert [text for _, text in said("a.txt", content)] == texts


@pytest.mark.parametrize(
    "lines",
    [
        ["when?", "10:30", "or later", "11:00", "fine"],
        ["Monday 10:30", "ok", "thanks"],
        ["hi", "Monday 10:30", "no", "Tuesday 14:00", "ok"],
        ["chat", "ok, fine", "yes"],
        ["wait 5 minutes", "ok", "make it 10 minutes", "**fine** then"],
    ],
)
def test_times_that_are_said_are_speech(said, lines):
    assert said("a.txt", "\n".join(lines)) == [(None, line) for line in lines]


@pytest.mark.parametrize(
    "content",
    [
        "Transcript\nAnn: Hi\nBo: ok\n",
        "00:01\nAnn: Hi\n00:05\nBo: ok\n",
        "KEYWORDS\nplan, message, budget\nAnn  0:01\nHi\nBo  0:05\nok\n",
        "0:01 | Ann\nHi\n0:05 | Bo\nok\n",
        "[10:00 AM] Ann\nHi\n[10:01 AM] Bo\nok\n",
        "Date: 4 March\nAttendees: Ann, Bo\n\nAnn: Hi\nBo: ok\n",
        "00:00:00.000 --> 00:00:02.000\n<v Ann>Hi</v>\n\n00:03.000 --> 00:04.000\n<v Bo>ok\n",
        "Ann: 00:01\nHi\nBo: 00:05\nok\n",
        "Ann\n00:00:01\nHi\n\nBo\n00:00:05\nok\n",
        "Ann\n  9:01 AM\nHi\nBo\n  9:02 AM\nok\n",
        "Audio file\ncall.mp3\nTranscript\n00:00:01 Ann\nHi\n00:00:05 Bo\nok\n",
        "Ann, [04.03.2024 21:01]\nHi\n\nBo, [04.03.2024 21:02]\nok\n",
        "# Call\n\n**Ann:** Hi\n\n- **Bo**: ok\n",
        "[00:01] **Ann:** Hi\n**Bo** (00:05): ok\n",
    ],
)
def test_other_ways_to_write_a_dialog(said, content):
    assert said("a.txt", content) == [("Ann", "Hi"), ("Bo", "ok")]


@pytest.mark.parametrize("heading", ["{name}\n{time}", "{time}\n{name}"])
@pytest.mark.parametrize("hour", ["00", "14"])
def test_a_name_on_its_own_line(said, heading, hour):
    turns = [("Ann Lee", "Hi."), ("Bo", "Hello"), ("Ann Lee", "Lunch?"), ("Bo", "Yes")]
    content = "Lunch, again\n" + "".join(
        f"{heading.format(name=name, time=f'{hour}:00:0{at}')}\n{text}\n"
        for at, (name, text) in enumerate(turns)
    )
    assert said("a.txt", content) == turns


def test_the_first_line_of_a_caption_is_no_name(said):
    captions = ["Welcome To\nthe show", "Today I\nwill cook", "Some Italian\nfood"]
    content = "".join(f"0:0{at}\n{text}\n" for at, text in enumerate(captions))
    assert said("a.txt", content) == [(None, text.replace("\n", " ")) for text in captions]
