"""The JSON exports of particular programs. Any other JSON is read by its columns' usual names."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from turntag.transcripts.formats import json_exports as exports
from turntag.transcripts.formats.paths import Record, list_along, value_at
from turntag.utterances import read_message

ANY = ".+"


@dataclass(frozen=True, eq=False)
class JsonLayout:
    """Fields are dotted paths, and `a|b` is the first of the two that a record has."""

    name: str
    marks: Mapping[str, str]
    """How a record is recognised: fields, and patterns for their values."""
    records: str | Callable[[Record], list[Any]] | None = None
    """Its list of messages. With none, the record is itself the first message of a list."""
    text: str = ""
    """With none, the records are conversations, to be recognised in their turn."""
    speaker: str = ""
    conversation: str = ""
    is_speech: Callable[[Record], bool] = lambda message: True
    clean: Callable[[Any], Any] = lambda text: text
    time: str = ""
    """A field that shows whether the newest message is first."""
    keeps_blanks: bool = False
    """If not, a message without text is an attachment or an event, and gets no row."""
    has_daily_files: bool = False
    """Whether a conversation is a folder, with a file for each day."""

    def may_have(self, keys: Mapping[str, Any]) -> bool:
        """A quick test, by a record's keys alone."""
        options = (field.split("|") for field in self.marks)
        return all(any(path.partition(".")[0] in keys for path in paths) for paths in options)

    def recognises(self, record: Record) -> bool:
        return _matches(record, self.marks)


def _where(**patterns: str) -> Callable[[Record], bool]:
    return lambda message: _matches(message, patterns)


def _matches(record: Record, patterns: Mapping[str, str]) -> bool:
    return all(
        any(re.fullmatch(pattern, _shown(record, p), re.DOTALL) for p in field.split("|"))
        for field, pattern in patterns.items()
    )


def _shown(record: Record, path: str) -> str:
    """What a pattern is matched with: nothing for a missing value, and a sign for a nested one."""
    value = value_at(record, path)
    if value is None or (isinstance(value, list) and list_along(record, path)):
        return ""
    return "{}" if isinstance(value, dict | list) else str(value)


_RASA_EVENTS = (
    "user|bot|action|slot|session_started|restart|rewind|reset_slots|followup|active_loop|form"
    "|stack|flow_started|entities|user_featurization"
)

# OpenAI's Responses API lists these among the messages, with no role.
_is_a_models_step = _where(role="", type=r"reasoning|\w+_call(_output)?")

JSON_LAYOUTS = [
    # Speech recognisers
    JsonLayout(
        "Amazon Transcribe",
        {"results.transcripts": ANY},
        exports.amazon_turns,
        text="transcript",
        speaker="speaker_label|channel_label",
    ),
    JsonLayout(
        "Deepgram",
        {"results.channels.0.alternatives|results.utterances.0.transcript": ANY},
        exports.deepgram_turns,
        text="transcript",
        speaker="speaker",
    ),
    JsonLayout(
        "Google Speech-to-Text",
        {"results.0.alternatives": ANY},
        "results",
        text="alternatives.0.transcript",
        speaker="channelTag",
        clean=exports.stripped,
    ),
    JsonLayout(
        "Whisper",
        {"segments.0.text": ANY, "segments.0.start|segments.0.words": ANY},
        "segments",
        text="text",
        clean=exports.stripped,
        keeps_blanks=True,
    ),
    JsonLayout(
        "Whisper chunks",
        {"chunks.0.timestamp": ANY},
        exports.whisper_chunks,
        text="text",
        clean=exports.stripped,
    ),
    JsonLayout(
        "whisper.cpp",
        {"transcription.0.offsets|transcription.0.timestamps": ANY},
        "transcription",
        text="text",
        is_speech=_where(text=r"(?!\s*\[BLANK_AUDIO\]\s*$).*"),
        clean=exports.stripped,
    ),
    # Bots and assistants
    JsonLayout(
        "Rasa tracker",
        {"events.0.event": _RASA_EVENTS},
        "events",
        text="text",
        speaker="event",
        conversation="sender_id",
        is_speech=_where(event="user|bot"),
    ),
    JsonLayout(
        "Rasa events",
        {"event": _RASA_EVENTS},
        text="text",
        speaker="event",
        conversation="sender_id",
        is_speech=_where(event="user|bot"),
    ),
    JsonLayout(
        "ChatGPT export",
        {"mapping": r"\{\}", "current_node|title": ANY},
        exports.chatgpt_branch,
        text="content",
        speaker="role",
        is_speech=_where(
            role="(?!system|tool).*", recipient="|all", content_type="|text|multimodal_text"
        ),
    ),
    JsonLayout(
        "OpenAI-style messages",
        {"role": ANY, "content|tool_calls": ANY},
        text="content",
        is_speech=lambda message: not (read_message(message)[2] or _is_a_models_step(message)),
        keeps_blanks=True,
    ),
    JsonLayout(
        "ShareGPT messages",
        {"from": "system|human|user|gpt", "value": ANY},
        text="value",
        is_speech=_where(**{"from": "(?!system|developer|tool|function|observation).*"}),
        keeps_blanks=True,
    ),
    # Chat programs
    JsonLayout(
        "Slack",
        {"type": "message", "ts": r"\d+\.\d+"},
        text="text",
        speaker="user|bot_id|username",
        is_speech=_where(subtype="|bot_message|me_message|thread_broadcast|file_share"),
        clean=exports.slack_text,
        time="ts",
        has_daily_files=True,
    ),
    JsonLayout(
        "Discord",
        {"guild.id": ANY, "channel.id": ANY, "messages": ANY},
        "messages",
        text="content",
        speaker="author.name",
        conversation="channel.id",
        is_speech=_where(type="|Default|Reply|0|19|20|23"),
    ),
    JsonLayout(
        "Discord",
        {"channel_id": ANY, "author.username": ANY, "type": r"\d+"},
        text="content",
        speaker="author.username",
        conversation="channel_id",
        is_speech=_where(type="0|19|20|23"),
        time="timestamp",
    ),
    JsonLayout("Telegram", {"chats.list": ANY}, exports.telegram_chats),
    JsonLayout(
        "Telegram",
        {"id": r"-?\d+", "type": "message|service", "from|from_id|actor|actor_id": ANY},
        text="text",
        speaker="from",
        is_speech=_where(type="(?!service).*"),
        clean=exports.telegram_text,
    ),
    JsonLayout(
        "Messenger",
        {"messages.0.sender_name": ANY, "messages.0.timestamp_ms": ANY},
        exports.messenger_messages,
        text="content",
        speaker="sender_name",
        conversation="thread_path",
        is_speech=_where(
            type="|Generic|Share",
            call_duration="",
            is_unsent="|False",
            content=r"(?!.{1,60} (sent an attachment|unsent a message)\.?$|Liked a message$"
            r"|.{0,60}[Rr]eacted \S+ to your message ?$|You are now connected on Messenger\.?$"
            r"|.{1,60} (left the group|added .{1,99} to the group|removed .{1,99} from the group"
            r"|named the group .{1,99}|changed the group photo)\.$).*",
        ),
        time="timestamp_ms",
    ),
    JsonLayout(  # Chats with end-to-end encryption are exported apart.
        "Messenger",
        {"threadName": ANY, "messages.0.senderName": ANY},
        "messages",
        text="text",
        speaker="senderName",
        conversation="threadName",
        is_speech=_where(isUnsent="|False", type="(?!placeholder).*"),
        time="timestamp",
    ),
    # Help desks
    JsonLayout(
        "Intercom",
        {"source.author|conversation_message.author": ANY},
        exports.intercom_parts,
        text="body",
        speaker="author.type",
        is_speech=_where(part_type="(?!note).*"),
        clean=exports.html_text,
    ),
    JsonLayout(
        "Zendesk Chat",
        {"history.0.type": r"chat\..+"},
        "history",
        text="msg",
        speaker="name",
        is_speech=_where(type=r"chat\.msg"),
    ),
    JsonLayout(
        "Zendesk Chat",
        {"type": "offline_msg", "visitor": ANY},
        lambda chat: [{"message": chat.pop("message", None), "visitor": chat["visitor"]}],
        text="message",
        speaker="visitor.name",
    ),
    # Corpora
    JsonLayout(
        "ConvoKit",
        {"root": ANY, "user|speaker": ANY, "id": ANY},
        text="text",
        conversation="conversation_id|root",
        keeps_blanks=True,
    ),
]
