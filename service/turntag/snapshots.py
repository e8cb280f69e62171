"""A conversation as bytes, for a program to keep. docs/state.md has the format."""

from struct import Struct
from zlib import crc32

from turntag.engine.runtime import Model
from turntag.errors import InvalidInputError

FORMAT_VERSION = 1

_MARK = b"turntag"
_HEADER = Struct("<7sBQI")  # The mark, the format, the next index and the size of a turn.
_CHECKSUM_BYTES = 4


def pack(model: Model, next_index: int, history: bytes) -> bytes:
    content = _HEADER.pack(_MARK, FORMAT_VERSION, next_index, model.turn_size) + history
    return content + _checksum(content)


def unpack(model: Model, state: object) -> tuple[int, bytes]:
    """The next index and the history. Turns that another encoder made count as missing."""
    if not isinstance(state, bytes | bytearray | memoryview):
        raise InvalidInputError(
            f"A state is the bytes that `conversation.state()` gave, not {type(state).__name__}."
        )
    state = bytes(state)
    if not state.startswith(_MARK) or len(state) < _HEADER.size + _CHECKSUM_BYTES:
        raise InvalidInputError("These bytes are not a conversation's state, or it is damaged.")
    content, checksum = state[:-_CHECKSUM_BYTES], state[-_CHECKSUM_BYTES:]
    _, version, next_index, size = _HEADER.unpack_from(content)
    if checksum != _checksum(content):
        raise InvalidInputError("The state is damaged: it does not match its checksum.")
    if version > FORMAT_VERSION:
        raise InvalidInputError(
            f"The state has format {version}, and this turntag reads up to {FORMAT_VERSION}. "
            "Upgrade turntag."
        )
    stored = model.separate(content[_HEADER.size :]) if size == model.turn_size else []
    padded = [b""] * model.history_length + stored
    return next_index, model.history(padded[len(stored) :])


def _checksum(content: bytes) -> bytes:
    return crc32(content).to_bytes(_CHECKSUM_BYTES, "little")
