"""The few steps of `json_layouts` that a path cannot describe."""

import html
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from turntag.transcripts.formats.paths import Record, list_at, records_at, value_at

_SENTENCE_ENDS = (".", "?", "!", "。")
_HTML_BREAK = re.compile(r"<(?:br|/p|/li|/div|/h\d)\b[^<>]*>", re.IGNORECASE)
_HTML_TAG = re.compile(r"</?[a-zA-Z][^<>]*>")
_SLACK_LINK = re.compile(r"<(?:[^<>|]*\|)?([^<>]*)>")


@dataclass(slots=True)
class _Word:
    text: str
    speaker: Any
    start: Any
    end: Any
    segment: int | None = None


def amazon_turns(job: Record) -> list[Any]:
    """Older jobs have only words, and give their speakers in a list of their own."""
    if segments := list_at(job, "results.audio_segments"):
        return segments
    spoken_in = {
        str(item.get("start_time")): (segment.get("speaker_label"), number)
        for number, segment in enumerate(records_at(job, "results.speaker_labels.segments"))
        for item in records_at(segment, "items")
    }
    channels = records_at(job, "results.channel_labels.channels") or records_at([job], "results")
    words: list[_Word] = []
    for channel in channels:
        for item in records_at(channel, "items"):
            text, start = (
                str(value_at(item, "alternatives.0.content") or ""),
                item.get("start_time"),
            )
            if item.get("type") == "punctuation" and words:
                words[-1].text += text
            else:
                own = item.get("speaker_label") or channel.get("channel_label")
                speaker, segment = spoken_in.get(str(start), (own, None))
                words.append(_Word(text, speaker, start, item.get("end_time"), segment))
    turns = _turns(words, "speaker_label", by_sentence=len(channels) > 1)
    return turns or list_at(job, "results.transcripts")


def deepgram_turns(response: Record) -> list[Any]:
    """With several channels, each is a speaker."""
    channels = records_at(response, "results.channels")
    several = len(channels) > 1
    if utterances := records_at(response, "results.utterances"):
        return [u | {"speaker": u.get("channel")} if several else u for u in utterances]
    paragraphs = [] if several else records_at(channels, "0.alternatives.0.paragraphs.paragraphs")
    for paragraph in paragraphs:
        said = list_at(paragraph.pop("sentences", None), "text")
        paragraph["transcript"] = " ".join(map(str, said))
    if paragraphs:
        return paragraphs
    words = [
        _Word(
            str(word.get("punctuated_word") or word.get("word") or ""),
            number if several else word.get("speaker"),
            word.get("start"),
            word.get("end"),
        )
        for number, channel in enumerate(channels)
        for word in records_at(channel, "alternatives.0.words")
    ]
    return _turns(words, "speaker", by_sentence=several) or records_at(channels, "alternatives.0")


def _turns(words: Iterable[_Word], speaker_field: str, *, by_sentence: bool) -> list[Record]:
    """A turn ends with its speaker or its segment. Where neither shows, it ends with a sentence."""
    runs: list[list[_Word]] = []
    for word in words:
        last = runs[-1][-1] if runs else None
        if (
            last is None
            or (last.speaker, last.segment) != (word.speaker, word.segment)
            or ((by_sentence or word.speaker is None) and last.text.endswith(_SENTENCE_ENDS))
        ):
            runs.append([])
        runs[-1].append(word)
    with suppress(TypeError, ValueError):  # Without times, the order stays.
        runs = sorted(runs, key=lambda run: float(run[0].start))
    return [
        {
            "transcript": " ".join(word.text for word in run),
            speaker_field: run[0].speaker,
            "start": run[0].start,
            "end": run[-1].end,
        }
        for run in runs
    ]


def whisper_chunks(result: Record) -> list[Any]:
    """After diarisation, the same speech is there again with its speakers."""
    diarised = [turn for turn in records_at(result, "speakers") if "text" in turn]
    return diarised or list_at(result, "chunks")


def chatgpt_branch(conversation: Record) -> list[Record]:
    """Edits and retries make a tree. The conversation is the branch that was last on screen."""
    nodes, branch = conversation.pop("mapping"), []
    if not isinstance(nodes, dict):
        return []
    name = conversation.get("current_node") or next(reversed(nodes), None)
    while isinstance(node := nodes.pop(str(name), None), dict):
        message, name = node.get("message"), node.get("parent")
        if message and not value_at(message, "metadata.is_visually_hidden_from_conversation"):
            fields = ("author.role", "content.content_type", "recipient", "create_time")
            flat = {path.rpartition(".")[2]: value_at(message, path) for path in fields}
            branch.append(flat | {"content": value_at(message, "content.parts")})
    return branch[::-1]


def telegram_chats(account: Record) -> list[Any]:
    return list_at(account, "chats.list") + list_at(account, "left_chats.list")


def telegram_text(text: Any) -> Any:
    """A text with links or styles is a list of its stretches."""
    if not isinstance(text, list):
        return text
    return "".join(str(part.get("text", "") if isinstance(part, dict) else part) for part in text)


def messenger_messages(thread: Record) -> list[Any]:
    thread.update(_as_utf8(thread))
    return list_at(thread, "messages")


def _as_utf8(value: Any) -> Any:
    """Facebook writes each byte of UTF-8 as a character."""
    if isinstance(value, dict):
        return {name: _as_utf8(inner) for name, inner in value.items()}
    if isinstance(value, list):
        return list(map(_as_utf8, value))
    if isinstance(value, str):
        with suppress(UnicodeError):
            return value.encode("latin-1").decode()
    return value


def intercom_parts(conversation: Record) -> list[Any]:
    first = conversation.get("source") or conversation.get("conversation_message")
    parts = list_at(conversation, "conversation_parts.conversation_parts")
    return [first, *parts]


def stripped(text: Any) -> Any:
    return text.strip() if isinstance(text, str) else text


def html_text(markup: Any) -> Any:
    if not isinstance(markup, str):
        return markup
    return html.unescape(_HTML_TAG.sub("", _HTML_BREAK.sub("\n", markup))).strip()


def slack_text(markup: Any) -> Any:
    """Links and mentions, as they are shown."""
    return html.unescape(_SLACK_LINK.sub(r"\1", markup)) if isinstance(markup, str) else markup
