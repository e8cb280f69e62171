"""A live message, as a client sends it and as it waits in the queue."""

from typing import Annotated

from msgspec import Meta, Struct

from turntag.engine.text import MAX_CHARACTERS

MAX_NAME = 256
MAX_TOP_K = 1000

Id = Annotated[str, Meta(min_length=1, max_length=MAX_NAME)] | int | float
Speaker = Annotated[
    Annotated[str, Meta(max_length=MAX_NAME)] | int | float | None,
    Meta(description='Any name or number. `1` and `"1"` are the same speaker.'),
]
# JSON does not tell 3.0 from 3.
_Whole = Annotated[float, Meta(multiple_of=1, extra_json_schema={"type": "integer"})]
_TEXT_RULES = {"minLength": 1, "maxLength": MAX_CHARACTERS, "pattern": r"[^\s\x1c-\x1f\x85]"}


class Utterance(Struct, forbid_unknown_fields=True, gc=False):
    """The next message of a conversation."""

    text: Annotated[str, Meta(extra_json_schema=_TEXT_RULES)]  # `text_problem` checks them.
    speaker: Speaker = None
    utterance_id: Annotated[
        Id | None, Meta(description="Makes a retry safe: a repeat is not stored again.")
    ] = None
    expected_index: Annotated[
        Annotated[_Whole, Meta(ge=0, lt=2**48)] | None,
        Meta(description="Store nothing and answer 409, unless this would be its index."),
    ] = None
    commit: Annotated[bool, Meta(description="False labels in context and stores nothing.")] = True
    split: Annotated[bool, Meta(description="Label each sentence as an utterance.")] = False
    top_k: Annotated[_Whole, Meta(ge=1, le=MAX_TOP_K, description="How many acts to give.")] = 3


class Message(Struct, gc=False):
    """An utterance, and the conversation that it is for."""

    key: str
    conversation_id: str
    utterance: Utterance
