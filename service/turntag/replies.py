"""What a server replies. The server encodes and documents these, and a client decodes them."""

from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta, Struct

from turntag.results import Alternative, Label, Segment

Context = Annotated[int, Meta(description="How many earlier utterances the model saw.")]


class Reply(Struct, omit_defaults=True, gc=False):
    """What an utterance does. For a text that was split, this describes the last sentence."""

    conversation_id: str
    index: int
    act: str
    confidence: float
    context: Context
    alternatives: Sequence[Alternative]
    model: str
    model_version: str
    utterance_id: str | int | float | None
    replayed: bool
    segments: Sequence[Segment] = ()


class ConversationState(Struct):
    """Where a stored conversation stands."""

    conversation_id: str
    model: str
    next_index: int
    expires_in_s: int


class ConversationLabels(Struct):
    """One label for each utterance of a conversation, without the fields that are empty."""

    id: str | int | float | None
    labels: list[Label]


class BatchLabels(Struct):
    """The labels of a batch, in its order."""

    model: str
    conversations: list[ConversationLabels]


class ActInfo(Struct):
    """One of a model's labels. `tags` are the corpus's own codes that it stands for."""

    name: str
    description: str
    tags: list[str]


class ModelInfo(Struct):
    """A loaded model. It sees the last d1 + d2 utterances."""

    name: str
    version: Annotated[str, Meta(description="Changes whenever the answers can.")]
    default: bool
    description: str
    labels: list[ActInfo]
    d1: int
    d2: int
    scores: Annotated[dict[str, dict[str, float]], Meta(description="By set, then by measure.")]
    data: str
    licence: str
    provider: Annotated[str, Meta(description="The active provider of ONNX Runtime.")]


class Models(Struct):
    """Every loaded model, the default first."""

    default: str
    models: list[ModelInfo]


class Health(Struct):
    """All is well."""

    status: str = "ok"
