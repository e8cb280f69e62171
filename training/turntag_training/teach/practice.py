"""What a model practises on: the user's rows in many settings, and the written conversations."""

from collections import defaultdict
from collections.abc import Sequence
from random import Random

from turntag_training.data.corpora.corpus import Dialog, Row


class Practice:
    """Draws short dialogs whose last row alone has an act, which is one of the user's.

    A row is shown as it is in the file, and also in the place of a written line. Otherwise the
    model would tell the user's rows by their history, or by their having none.
    """

    def __init__(
        self, dialogs: Sequence[Dialog], written: Sequence[Dialog], history: int, random: Random
    ) -> None:
        """The acts of `written` are those that the model gives."""
        self._history, self._random = history, random
        self._rows = [(d, at) for d in dialogs for at in range(len(d)) if d.acts[at]]
        self._waiting: list[tuple[Dialog, int]] = []
        self._anywhere = [(d, at) for d in written for at in range(len(d))]
        self._places: dict[tuple[str, ...], list[tuple[Dialog, int]]] = defaultdict(list)
        for dialog, at in self._anywhere:
            self._places[dialog.acts[at]].append((dialog, at))

    def __len__(self) -> int:
        return len(self._rows)

    def draw(self) -> Dialog:
        """Every row comes once before any comes again."""
        random = self._random
        self._waiting = self._waiting or random.sample(self._rows, len(self._rows))
        dialog, at = self._waiting.pop()
        speaker, text, acts = dialog.speakers[at], dialog.texts[at], dialog.acts[at]
        is_new = acts not in self._places
        # An old act may depend on what the file has before it, so there it stays in its place.
        if random.random() < 0.4 or not (is_new or _is_list(dialog)):
            return Dialog.of([*self._before(dialog, at), (speaker, text, acts)])
        if random.random() < 0.25:
            return Dialog.of([(speaker, text, acts)])
        # "ok" is a yes only where a yes fits, so an old act replaces a line of that act.
        host, place = random.choice(self._anywhere if is_new else self._places[acts])
        return Dialog.of([*self._before(host, place), (host.speakers[place], text, acts)])

    def _before(self, dialog: Dialog, at: int) -> list[Row]:
        earlier = range(max(at - self._history, 0), at)
        return [(dialog.speakers[each], dialog.texts[each], ()) for each in earlier]


def _is_list(dialog: Dialog) -> bool:
    """Whether these are separate examples: all have an act, and no second speaker takes part."""
    return all(dialog.acts) and len(set(dialog.speakers)) == 1
