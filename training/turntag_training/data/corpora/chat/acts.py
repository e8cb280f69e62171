"""The 19 acts of the `chat` bundle."""

from collections.abc import Mapping

from turntag.engine.bundle import Act
from turntag_training.data.corpora.corpus import Acts

LABELS = [
    Act(name=name, tags=[name], description=description)
    for name, description in {
        "greeting": "opens the conversation",
        "closing": "takes leave",
        "thanks": "thanks",
        "apology": "apologises or regrets",
        "yes_no_question": "asks whether something is so",
        "open_question": "asks what, when, why, how or which",
        "request": "wants the other party to do something",
        "offer": "offers or promises to do something",
        "statement": "gives information or an opinion, or answers with content",
        "affirm": "says yes without reservation",
        "deny": "says no, disagrees, declines or withdraws",
        "amend": "accepts only with a change or on a condition, or corrects what was said",
        "unsure": "does not know, or has not decided",
        "hold": "asks the other party to wait or to stop",
        "handoff": "asks for a person",
        "complaint": "is unhappy with the service or the other party",
        "acknowledge": "shows that they heard, or reacts, without answering a question",
        "not_understood": "did not hear or follow, and wants it again",
        "other": "gives a fragment, filler or noise, or text that the model cannot read",
    }.items()
]


def tag_table(groups: Mapping[str, str]) -> dict[str, Acts]:
    """From `{"tag tag": "act act"}`, the acts that each of a corpus's tags may stand for."""
    return {tag: tuple(acts.split()) for tags, acts in groups.items() for tag in tags.split()}
