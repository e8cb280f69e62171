"""Which files of a folder or a zip are transcripts, and in what order they are read."""

import re
from collections.abc import Iterable
from pathlib import PurePath
from typing import TypeVar

_File = TypeVar("_File", bound=PurePath)

SLACK_DAY = re.compile(r"\d{4}-\d\d-\d\d\.json")

_CONVOKIT = r"(conversations|corpus|index|speakers|users)\.json"
_HIDDEN = (".", "~$", "__MACOSX")
# Exports that keep other data beside their transcripts. Where a folder has all the files on the
# left, those that match on the right are left out.
_METADATA = {
    ("utterances.jsonl",): _CONVOKIT,
    ("utterances.json",): _CONVOKIT,
    ("conversations.json", "user.json"): r"(?!conversations).*",  # ChatGPT
    ("channels.json", "users.json"): r".*\.json",  # Slack
    ("channels.json",): r"(channels|dms|groups|mpims|integration_logs)\.json",
}
# Messenger cuts a long thread into numbered files, with the newest messages in the first.
_NEWEST_FIRST = re.compile(r"message_\d+\.json")


def transcripts_among(files: Iterable[_File], extensions: tuple[str, ...]) -> list[_File]:
    """`files` are relative to the folder."""
    folders: dict[PurePath, dict[str, _File]] = {}
    for file in files:
        if not any(part.startswith(_HIDDEN) for part in file.parts):
            folders.setdefault(file.parent, {})[file.name] = file
    kept = []
    for folder in folders.values():
        metadata = [other for marks, other in _METADATA.items() if folder.keys() >= set(marks)]
        kept += [
            file
            for name, file in folder.items()
            if name.lower().endswith(extensions)
            and not any(re.fullmatch(other, name) for other in metadata)
        ]
    return sorted(kept, key=_natural_order)


def _natural_order(file: PurePath) -> list[str | int]:
    """Puts `part-2` before `part-10`."""
    pieces = re.split(r"(\d+)", str(file))
    order: list[str | int] = [int(p) if at % 2 else p for at, p in enumerate(pieces)]
    if _NEWEST_FIRST.fullmatch(file.name):
        order[-2] = -int(pieces[-2])
    return order
