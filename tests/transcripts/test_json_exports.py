"""The JSON of particular programs, in forms that the sample exports lack."""

import json

import pytest


def word(text, start, **more):
    return {"start_time": start, "alternatives": [{"content": text}], **more}


def node(parent, role, *parts, **more):
    content = {"content_type": "text", "parts": parts}
    return {"parent": parent, "message": {"author": {"role": role}, "content": content, **more}}


QUESTION_MARK = word("?", None, type="punctuation")
PARAGRAPHS = {
    "paragraphs": [
        {"speaker": "a", "sentences": [{"text": "Q &"}, {"text": "A?"}]},
        {"speaker": "b", "sentences": [{"text": "ok"}]},
    ]
}
EXPORTS = {
    "Amazon's channels": {
        "results": {
            "transcripts": [{"transcript": "Q & A? ok"}],
            "channel_labels": {
                "channels": [
                    {"channel_label": "b", "items": [word("ok", "10.0")]},
                    {"channel_label": "a", "items": [word("Q & A", "9.0"), QUESTION_MARK]},
                ]
            },
        }
    },
    "Deepgram's words": {
        "results": {
            "channels": [
                {
                    "alternatives": [
                        {
                            "words": [{"word": w, "speaker": s} for w, s in ["Qa", "&a"]]
                            + [
                                {"punctuated_word": "A?", "speaker": "a"},
                                {"word": "ok", "speaker": "b"},
                            ]
                        }
                    ]
                }
            ]
        }
    },
    "Slack's history": {
        "ok": True,
        "messages": [
            {"type": "message", "subtype": "bot_message", "bot_id": "b", "text": "ok", "ts": "3.0"},
            {"type": "message", "user": "a", "text": "", "files": [{}], "ts": "2.0"},
            {"type": "message", "user": "a", "text": "<http://x|Q> &amp; A?", "ts": "1.0"},
        ],
    },
    "Telegram's chat": {
        "name": "b",
        "id": 1,
        "messages": [
            {"id": 1, "type": "service", "actor": "a", "text": ""},
            {"id": 2, "type": "message", "from": "a", "text": [{"text": "Q"}, " & A?"]},
            {"id": 3, "type": "message", "from": "a", "photo": "1.jpg", "text": ""},
            {"id": 4, "type": "message", "from": "b", "text": "ok"},
        ],
    },
    "Intercom's list": {
        "type": "conversation.list",
        "conversations": [
            {
                "id": "1",
                "source": {"body": "<p>Q &amp; A?</p>", "author": {"type": "a"}},
                "conversation_parts": {
                    "conversation_parts": [
                        {"part_type": "assignment", "body": None, "author": {"type": "b"}},
                        {"part_type": "note", "body": "<p>VIP</p>", "author": {"type": "b"}},
                        {"part_type": "close", "body": "<p>ok</p>", "author": {"type": "b"}},
                    ]
                },
            }
        ],
    },
    "Discord's API": [
        {"type": 0, "channel_id": 1, "author": {"username": by}, "content": text, "timestamp": at}
        for by, text, at in [("b", "ok", "2024-03-05"), ("a", "Q & A?", "2024-03-04")]
    ],
    "Deepgram's paragraphs": {
        "results": {"channels": [{"alternatives": [{"paragraphs": PARAGRAPHS}]}]}
    },
    "comments under a text's name": {
        "name": "Late parcel",
        "comments": [{"author": "a", "body": "Q & A?"}, {"author": "b", "body": "ok"}],
    },
    "a ticket": {
        "id": 1,
        "body": "A summary",
        "replies": [{"author": {"name": "a"}, "body": "Q & A?"}, {"author": "b", "body": "ok"}],
    },
}


@pytest.mark.parametrize("layout", EXPORTS)
def test_other_forms_of_the_exports(said, layout):
    assert said("a.json", json.dumps(EXPORTS[layout], indent=1)) == [("a", "Q & A?"), ("b", "ok")]


def test_chatgpt_gives_the_branch_on_screen(said):
    mapping = {
        "0": node("4", "system", ""),
        "1": node("0", "user", {"content_type": "image_asset_pointer"}, "What is it?"),
        "2": node("1", "assistant", "search()", recipient="browser"),
        "3": node("2", "tool", "cat"),
        "4": node("3", "assistant", "A cat."),
        "5": node("1", "assistant", "A dog."),
    }
    content = json.dumps([{"current_node": "4", "mapping": mapping}])
    assert said("a.json", content) == [("user", "What is it?"), ("assistant", "A cat.")]


def test_zendesks_list_of_chats(read):
    said = {"type": "chat.msg", "name": "a", "msg": "Hi"}
    chats = [
        {"id": 1, "type": "chat", "comment": "Good", "history": [said]},
        {"id": 2, "type": "offline_msg", "visitor": {"name": "b"}, "message": "Hello?"},
    ]
    rows = read("a.json", json.dumps({"chats": chats, "count": 3}))
    assert [(row.conversation_id, row.text) for row in rows] == [("1", "Hi"), ("2", "Hello?")]


@pytest.mark.parametrize(
    "export",
    [
        [{"role": "Ann", "content": "Hi"}, {"type": "function_call", "name": "book"}],
        {
            "threadName": "Bo_1",
            "messages": [
                {"senderName": "Ann", "text": "Hi", "timestamp": 1},
                {"senderName": "Bo", "text": "User unsent a message", "isUnsent": True},
            ],
        },
        {
            "messages": [
                {"sender_name": "Bo", "content": "Bo left the group.", "timestamp_ms": 2},
                {"sender_name": "Ann", "content": "Hi", "timestamp_ms": 1},
            ]
        },
        {
            "transcription": [
                {"offsets": {"from": 0}, "speaker": "Ann", "text": " Hi"},
                {"offsets": {"from": 1}, "speaker": "Ann", "text": " [BLANK_AUDIO]"},
            ]
        },
    ],
    ids=["OpenAI's Responses", "Messenger, encrypted", "Messenger", "whisper.cpp"],
)
def test_a_programs_own_words_are_not_speech(said, export):
    assert said("a.json", json.dumps(export)) == [("Ann", "Hi")]
