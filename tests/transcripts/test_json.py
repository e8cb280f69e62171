import json

import pytest

from turntag.errors import ColumnError, InvalidInputError

TURNS = [{"speaker": "a", "text": "Hi"}, {"speaker": "b", "text": "007"}]
FLAT = [{"conversation_id": 5, **turn} for turn in TURNS]


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.mark.parametrize("name", ["a.json", "stdin"])
@pytest.mark.parametrize(
    "content",
    [
        lines(*FLAT),
        "\ufeff\r\n" + lines(*FLAT).replace("\n", "\r\n\r\n"),
        json.dumps(FLAT),
        json.dumps(FLAT, indent=2),
        json.dumps({"data": FLAT}),
        json.dumps({"results": FLAT}),
        json.dumps({"source": FLAT}),
        json.dumps({"utterances": TURNS, "id": "5"}),
        json.dumps([{"conversationId": 5.0, "turns": TURNS}]),
        json.dumps({"conversations": [{"id": "5", "utterances": TURNS}]}, indent=2),
    ],
)
def test_every_shape_of_ours(read, name, content):
    rows = [(row.conversation_id, row.speaker, row.text) for row in read(name, content)]
    assert rows == [("5", "a", "Hi"), ("5", "b", "007")]


def test_chat_messages(read):
    picture = {"type": "image_url", "image_url": {"url": "cat.png"}}
    first = [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": [{"type": "text", "text": "What is it?"}, picture]},
        {"role": "assistant", "tool_calls": [{"id": "1"}]},
        {"role": "tool", "content": "cat"},
        {"role": "assistant", "content": None},
        {"role": "assistant", "content": "A cat."},
    ]
    second = [{"from": "system", "value": "Be kind."}, {"from": "human", "value": "Bye"}]
    rows = read("a.jsonl", lines({"messages": first}, {"conversations": second}))
    assert [(row.conversation_id, row.speaker, row.text) for row in rows] == [
        ("a.jsonl#1", "user", "What is it?"),
        ("a.jsonl#1", "assistant", ""),
        ("a.jsonl#1", "assistant", "A cat."),
        ("a.jsonl#2", "human", "Bye"),
    ]


def test_a_bot_may_be_called_system_outside_chat_messages(said):
    content = lines({"turns": [{"role": "system", "utterance": "Hello"}]})
    assert said("a.jsonl", content) == [("system", "Hello")]


def test_an_empty_list_does_not_hide_an_utterance(said):
    assert said("a.jsonl", lines({"messages": []}, {"text": "Hi", "segments": []})) == [
        (None, "Hi")
    ]


def test_convokit(read):
    others = {"id": "u2", "reply-to": "u1", "timestamp": 3, "meta": {"score": 1}}
    [row] = read("a.jsonl", lines({"conversation_id": "u1", "speaker": 0, "text": "Hi", **others}))
    assert (row.conversation_id, row.speaker, row.others) == ("u1", "0", others)


def test_whisper(read):
    segments = [
        {"id": 0, "start": 0.0, "end": 1.5, "text": " Ready?"},
        {"id": 1, "start": 1.5, "end": 2.0, "text": " Yes.", "speaker": "SPEAKER_01"},
    ]
    rows = read(
        "a.json", json.dumps({"text": " Ready? Yes.", "segments": segments, "language": "en"})
    )
    assert [(row.speaker, row.text) for row in rows] == [(None, "Ready?"), ("SPEAKER_01", "Yes.")]
    assert rows[1].others == {"language": "en", "id": 1, "start": 1.5, "end": 2.0}


def test_whisperx_scores_may_be_nan(said):
    document = {"segments": [{"text": " Hi", "words": [{"word": "Hi", "score": float("nan")}]}]}
    assert said("a.json", json.dumps(document, indent=2)) == [(None, "Hi")]


def test_amazon_call_analytics(read):
    own = {"BeginOffsetMillis": 40, "Items": [{"Content": "It's"}]}
    call = {
        "Participants": [{"ParticipantRole": "AGENT"}],
        "Transcript": [{"Content": "It's [PII].", "ParticipantRole": "CUSTOMER", **own}],
        "JobName": "call-1",
        "Summary": "long " * 300,
    }
    [row] = read("a.json", json.dumps(call))
    assert (row.speaker, row.text) == ("CUSTOMER", "It's [PII].")
    assert row.others == {"JobName": "call-1", **own}


def test_values_that_programs_really_write(read):
    content = '{"text": 7, "n": 123456789012345678901234567890}\n{"text": NaN}\n{"speaker": "a"}\n'
    rows = read("a.jsonl", content + '{"text": "cut \\ud83d"}\n')
    assert [row.text for row in rows] == ["7", "", "", "cut ?"]
    assert rows[0].others == {"n": 123456789012345678901234567890}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", '{"text": "a"}\n\n{"text": "b"\n', "a.jsonl, line 3: Not valid JSON"),
        ("a.json", '[\n{"text": "a"},\n{"text" "b"}\n]', "a.json, line 3: Not valid JSON"),
        ("a.json", '[\n{"text": "a"},\n', "a.json, line 2: Not valid JSON"),
        ("a.jsonl", '{"text": "a"}\n{"text": {}}\n', "line 2: The text must be a string"),
        ("a.json", '{\n"segments": [\n{"text" "b"}\n]}', "a.json, line 3: Not valid JSON"),
        ("a.json", '[{"text": NaN}]', "Write null for NaN"),
        ("a.jsonl", '{"text": "a"}\n42\n', "line 2: Expected an utterance"),
        ("a.jsonl", lines(FLAT[0], TURNS[1]), "line 2: 'conversation_id' is missing"),
        ("a.jsonl", '{"said": "a"}\n', "line 1: Found no text column.*'said'"),
        ("a.jsonl", "[" * 5000 + "]" * 5000, "line 1: .*nested too deeply"),
        ("a.parquet", "text\nhi\n", "a.parquet: Cannot read it as Parquet"),
        ("a.json", "[" * 40_000, "a.json: .*The limit is 200 levels"),
        ("a.json", '{"conversations":' + '[{"a":' * 40_000, "The limit is 200 levels"),
        ("a.json", '{"a":' * 40_000, "The limit is 200 levels"),
    ],
    ids=lambda value: value[:24],
)
def test_a_fault_is_named(read, name, content, message):
    with pytest.raises(InvalidInputError, match=message):
        read(name, content)


def call(name, *turns):
    return {"meta": {"key": name}, "lines": [{"by": {"n": by}, "say": {"t": t}} for by, t in turns]}


CALLS = json.dumps({"data": {"calls": [call(1, ("a", "Hi"), ("b", "ok")), call(2, ("a", "Bye"))]}})


@pytest.mark.parametrize("above", ["", "data.calls."])
def test_dotted_paths_reach_any_layout(read, above):
    lines = above and f"{above}lines."
    paths = {"text": f"{lines}say.t", "speaker": f"{lines}by.n", "conversation": f"{above}meta.key"}
    rows = [(r.conversation_id, r.speaker, r.text) for r in read("a.json", CALLS, **paths)]
    assert rows == [("1", "a", "Hi"), ("1", "b", "ok"), ("2", "a", "Bye")]


@pytest.mark.parametrize(
    ("content", "path", "texts"),
    [
        (CALLS, "data.calls.lines.say.t", ["Hi", "ok", "Bye"]),
        (lines({"from": "a", "message": {"text": "Hi"}}), "message.text", ["Hi"]),
        (lines({"n": 1, "drafts": [{"text": "H"}], "sent": [{"text": "Hi"}]}), "sent.text", ["Hi"]),
    ],
)
def test_an_error_offers_a_path_that_works(read, content, path, texts):
    with pytest.raises(ColumnError, match="--text-column") as caught:
        read("a.json", content)
    assert path in caught.value.columns
    assert [row.text for row in read("a.json", content, text=path)] == texts


def test_a_wrong_path_is_refused(read):
    with pytest.raises(ColumnError, match=r"no column 'by\.x'.*'by\.n'"):
        read("a.json", CALLS, text="say.t", speaker="by.x")


def test_conversations_under_their_ids(read):
    rows = read("a.json", json.dumps({"c1": {"log": TURNS}, "c2": {"log": TURNS[:1]}}))
    assert [row.conversation_id for row in rows] == ["c1", "c1", "c2"]


def test_in_a_table_of_rows_a_bot_may_be_called_system(said):
    content = lines({"dialog_id": 1, "role": "system", "content": "Hello"})
    assert said("a.jsonl", content) == [("system", "Hello")]


def test_a_path_may_lead_to_the_parts_of_one_text(said):
    content = json.dumps(
        {"contents": [{"role": "user", "parts": [{"text": "Hi"}, {"text": "you"}]}]}
    )
    assert said("a.json", content, text="parts.text") == [("user", "Hi\nyou")]


def test_the_first_utterance_may_lack_its_text(said):
    assert said("a.jsonl", lines({"speaker": "a"}, TURNS[1])) == [("a", ""), ("b", "007")]


def test_details_of_a_session_are_not_a_conversations_id(read):
    chats = [{"id": n, "session": {"id": 9}, "ticket": None, "turns": TURNS[:1]} for n in (1, 2)]
    assert [row.conversation_id for row in read("a.json", json.dumps(chats))] == ["1", "2"]


def test_a_path_may_lead_to_a_list_of_texts(said):
    content = lines({"call": {"said": ["Hi", "ok"]}})
    assert said("a.json", content, text="call.said") == [(None, "Hi"), (None, "ok")]
