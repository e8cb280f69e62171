import pytest

from turntag.errors import InvalidInputError


def vtt(*cues):
    """Cues are (start, end, text) in seconds, or texts that last a second each."""
    timed = [(at, at + 1, cue) if isinstance(cue, str) else cue for at, cue in enumerate(cues)]
    return "WEBVTT\n\n" + "".join(
        f"{number}\n00:00:{start:02}.000 --> 00:00:{end:02}.000\n{text}\n\n"
        for number, (start, end, text) in enumerate(timed, 1)
    )


def srt(*cues):
    return vtt(*cues).removeprefix("WEBVTT\n\n").replace(".000", ",000")


@pytest.mark.parametrize(("name", "write"), [("a.vtt", vtt), ("a.srt", srt)])
@pytest.mark.parametrize("named", [True, False])
def test_a_sentence_is_joined_and_keeps_its_times(read, name, write, named):
    content = "\ufeff\n" + write(
        "Ann Lee: Is it\nready", "Ann Lee: for Monday?", "Ann Lee: Bo: say."
    )
    rows = read(name if named else "stdin", content.replace("\n", "\r\n"))
    assert [(row.speaker, row.text, row.others) for row in rows] == [
        ("Ann Lee", "Is it ready for Monday?", {"start": "00:00:00.000", "end": "00:00:02.000"}),
        ("Ann Lee", "Bo: say.", {"start": "00:00:02.000", "end": "00:00:03.000"}),
    ]


def test_a_sentence_is_joined_across_an_overlap_but_not_a_reply_or_a_pause(said):
    content = vtt(
        (0, 3, "<v A>We could</v>"),
        (1, 2, "<v B>Mm.</v>"),
        (3, 4, "<v A>wait, so</v>"),
        (4, 5, "<v B>No.</v>"),
        (5, 6, "<v A>well</v>"),
        (20, 21, "<v A>next item.</v>"),
    )
    assert [text for _, text in said("a.vtt", content)] == [
        "We could wait, so",
        "Mm.",
        "No.",
        "well",
        "next item.",
    ]


def test_voices_and_markup(said):
    content = vtt("<v.loud O&#39;Neil>Q&amp;A <i>now</i>!</v> <v Bo>Note: 1 < 2.</v>", "Good.")
    assert said("a.vtt", content) == [
        ("O'Neil", "Q&A now!"),
        ("Bo", "Note: 1 < 2."),
        (None, "Good."),
    ]


def test_film_subtitles(said):
    content = srt("{\\an8}Listen: we leave.", "- Now\n- Yes.", "GUARD: Who", "goes there?", "Run!")
    assert said("a.srt", content) == [
        (None, "Listen: we leave."),
        (None, "Now"),
        (None, "Yes."),
        ("GUARD", "Who goes there?"),
        (None, "Run!"),
    ]


def test_cues_without_punctuation_stand_alone(said):
    assert said("a.srt", srt("hello", "how are you")) == [(None, "hello"), (None, "how are you")]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.vtt", vtt("A.", "B.", "C.").replace("01.000 -->", "01.000 ->"), "line 8: .*damaged"),
        ("a.vtt", vtt("A.", "B.", "C.").replace("00:03.000", "00:93.000"), "line 12: .*damaged"),
        ("a.srt", srt("A.", "B.", "C.").replace("01,000 -->", "xx -->"), "line 6: .*damaged"),
        ("a.vtt", srt("A."), "line 1: The file must begin with WEBVTT"),
    ],
    ids=["arrow", "seconds", "time", "opening"],
)
def test_a_damaged_cue_is_never_dropped(read, name, content, message):
    with pytest.raises(InvalidInputError, match=message):
        read(name, content)


def test_comments_styles_and_settings_are_not_speech(said):
    content = (
        "WEBVTT - a title\nKind: captions\n\nSTYLE\n::cue { color: red }\n\n"
        "intro\n00:01.000 --> 00:02.000 align:start\nA --> B.\n\nNOTE checked\nby Ann\n\n"
        "00:02.000 --> 00:03.000\n\nlast\n00:03.000 --> 00:04.000\n42\n"
    )
    assert said("a.vtt", content) == [(None, "A --> B."), (None, "42")]


def test_a_line_said_twice_is_not_taken_for_rolling(said):
    assert len(said("a.srt", srt("No.", "No.", "Why\nnot?"))) == 3


@pytest.mark.parametrize("cue", ['1 "{}" (12345)\n{}\n', "{1}\n[{0}]: "], ids=["Webex", "WhisperX"])
def test_other_places_for_a_name(said, cue):
    cues = [cue.format(name, "00:01.000 --> 00:02.000") + "Hi." for name in ("Ann Lee", "Bo")]
    assert said("a.vtt", "\n\n".join(["WEBVTT", *cues])) == [("Ann Lee", "Hi."), ("Bo", "Hi.")]


def test_brackets_hold_a_speaker_only_if_most_cues_open_so(said):
    named = srt("(Ann) Note: it is late.", "[Speaker 2] Yes.", "[SPEAKER_00]: No.")
    assert said("a.srt", named) == [
        ("Ann", "Note: it is late."),
        ("Speaker 2", "Yes."),
        ("SPEAKER_00", "No."),
    ]
    sounds = ["(LAUGHS) Really?", "Yes.", "No."]
    assert said("a.srt", srt(*sounds)) == [(None, text) for text in sounds]


def test_capitals_in_brackets_before_a_colon_are_a_speaker_even_if_rare(said):
    content = srt("[SPEAKER_00]: Ready?", "Yes.", "Good.", "Go on.", "[SPEAKER_01]:No.")
    assert [row for row in said("a.srt", content) if row[0]] == [
        ("SPEAKER_00", "Ready?"),
        ("SPEAKER_01", "No."),
    ]
