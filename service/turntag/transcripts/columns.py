"""Which of a file's columns hold the text, the speaker, the conversation and the act."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from turntag.transcripts.source import Source

# For each role, groups of usual names with the likeliest first. Two columns of one group are
# ambiguous. Names are compared as `plain_name` gives them.
_USUAL_NAMES = {
    "text": [
        "text utterance utterancetext message messagetext messagebody msg content body "
        "sentence transcript transcription",
        "value",
    ],
    "speaker": [
        "speaker",
        "speakerid",
        "speakername",
        "speakerlabel",
        "interlocutor",
        "role participantrole speakerrole",
        "participant sender author from",
        "participantid senderid authorid",
        "sendername authorname sendertype authortype",
        "actor character caller who user username",
        "name",
    ],
    "conversation": [
        "conversationid",
        "convid convoid dialogid dialogueid transcriptid chatid callid",
        "conversation conversationno conversationnumber dialog dialogue",
        "threadid sessionid meetingid ticketid contactid interactionid",
    ],
    "act": ["act", "dialogact dialogueact speechact acttag da", "label tag intent class category"],
}
_GROUPS = {role: [set(group.split()) for group in names] for role, names in _USUAL_NAMES.items()}
_NAMES_SHOWN = 20


@dataclass(frozen=True)
class Columns:
    """The columns that the user has named. The rest are found by their usual names."""

    text: str | None = None
    speaker: str | None = None
    conversation: str | None = None
    act: str | None = None
    labelled: bool = False
    """Whether there must be an act column. If not, it is a column like any other."""

    @property
    def roles(self) -> list[str]:
        return [role for role in _GROUPS if role != "act" or self.labelled]

    def candidates(self, role: str, names: Sequence[str]) -> list[str]:
        """The columns that fit the role best. More than one is a tie."""
        if chosen := getattr(self, role):
            return _named(chosen, names)
        chosen_for_others = filter(None, (self.text, self.speaker, self.conversation, self.act))
        taken = {name for other in chosen_for_others for name in _named(other, names)}
        free = [(name, plain_name(name)) for name in names if name not in taken]
        for group in _GROUPS[role]:
            if found := [name for name, plain in free if plain in group]:
                return found
        return []

    def missing(self, role: str, names: Sequence[str], source: Source) -> str:
        """What to say when no column fits the role."""
        present = f"The columns are {_listed(names)}." if names else "There are no columns."
        option = source.option(f"{role}_column")
        if chosen := getattr(self, role):
            return f"There is no column {chosen!r}, which {option} names. {present}"
        return f"Found no {role} column. {present} Name it with {option}."


def ambiguous(role: str, candidates: Sequence[str], source: Source) -> str:
    """What to say when several columns fit the role."""
    option = source.option(f"{role}_column")
    return f"Any of {_listed(candidates)} could be the {role}. Name one with {option}."


def plain_name(name: str) -> str:
    """`Conversation ID`, `conversation_id` and `conversationId` are one name."""
    return "".join(filter(str.isalnum, name)).casefold()


def _named(chosen: str, names: Sequence[str]) -> list[str]:
    if chosen in names:
        return [chosen]
    plain = plain_name(chosen)
    return [name for name in names if plain and plain_name(name) == plain]


def _listed(names: Iterable[str]) -> str:
    shown = [repr(name[:60]) for name in names]
    return ", ".join(shown[:_NAMES_SHOWN] + ["..."] * (len(shown) > _NAMES_SHOWN))
