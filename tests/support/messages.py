"""A chat as a model's API keeps it, and the utterances that it stands for."""

_CALL = {"id": "call_1", "type": "function", "function": {"name": "find", "arguments": "{}"}}
_PARTS = [
    {"type": "text", "text": "hello"},
    {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}},
    {"type": "text", "text": "can you book a table?"},
]

MESSAGES = [
    {"role": "system", "content": "You book tables."},
    {"role": "user", "content": _PARTS, "name": "ann"},
    {"role": "assistant", "content": None, "tool_calls": [_CALL], "refusal": None},
    {"role": "tool", "tool_call_id": "call_1", "content": "7 pm is free"},
    {"role": "assistant", "content": "Shall I book it?", "annotations": []},
    {"role": "user", "content": "ok"},
]
SPOKEN = [
    {"speaker": "user", "text": "hello\ncan you book a table?"},
    {"speaker": "assistant", "text": "Shall I book it?"},
    {"speaker": "user", "text": "ok"},
]
