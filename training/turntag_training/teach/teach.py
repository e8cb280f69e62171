"""`turntag train FILE --from MODEL`: from a parent bundle and a user's rows to a new bundle."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from random import Random

import torch
from rich.progress import Progress

from turntag.engine.bundle import Act, Bundle
from turntag.engine.runtime import Model
from turntag.tagger import Tagger
from turntag_training.data.corpora import chat
from turntag_training.data.corpora.chat.acts import LABELS
from turntag_training.data.corpora.chat.files import conversations
from turntag_training.data.corpora.corpus import Corpus, Dialog
from turntag_training.data.corpora.own import act_counts
from turntag_training.learn import Run, require_device
from turntag_training.reports.evaluate import Scores
from turntag_training.teach.new_acts import fit_new_acts
from turntag_training.teach.parent import recipe_of, reopen
from turntag_training.teach.practice import Practice
from turntag_training.teach.tune import Tuning
from turntag_training.train import check_destination, make_bundle, write_bundle

_WRITTEN_DIALOGS = 6000


@dataclass(frozen=True)
class Change:
    before: Scores
    after: Scores


@dataclass(frozen=True)
class Outcome:
    own: Change
    """On the user's rows, which were trained on."""
    old: Change
    """On held-out written conversations."""
    judged_by_parent: bool
    """Whether the parent's answers stood for the truth there, since it has other acts."""


@dataclass(frozen=True)
class Teaching:
    model: str
    """The parent: a shipped model, or a folder."""
    parent: Bundle
    dialogs: list[Dialog]
    credit: str
    seed: int = 0
    device: str = "cpu"

    @cached_property
    def new_acts(self) -> list[str]:
        old = {label.name for label in self.parent.manifest.labels}
        return sorted(act_counts(self.dialogs).keys() - old)

    def run(self, out: Path, progress: Progress, command: str = "") -> Outcome:
        """Write the new bundle to `out`, which may be the parent's own folder."""
        out = out.resolve()
        check_destination(out)
        require_device(self.device)
        before = Tagger(Model(self.parent))
        bundle = self._learn(out.name, before, progress)
        after = Tagger(Model(bundle))

        held_out = conversations("heldout/*-test.txt")
        by_parent = not {label.name for label in LABELS} <= set(before.model.acts)
        held_out = _as_labelled_by(before, held_out) if by_parent else held_out
        own, old = (
            Change(Scores.of(before, dialogs), Scores.of(after, dialogs))
            for dialogs in (self.dialogs, held_out)
        )
        scores = {} if by_parent else {"the test data of chat": old.after.summary()}
        manifest = bundle.manifest.model_copy(update={"scores": scores})
        write_bundle(replace(bundle, manifest=manifest), out, command)
        return Outcome(own, old, by_parent)

    def _learn(self, name: str, parent: Tagger, progress: Progress) -> Bundle:
        torch.manual_seed(self.seed)
        random, theirs = Random(self.seed), self.parent.manifest
        labels = [*theirs.labels, *(Act(name=act, tags=[act]) for act in self.new_acts)]
        texts = [text for dialog in self.dialogs for text in dialog.texts]
        trained = reopen(self.model, self.parent, texts, len(self.new_acts))
        trained.network.to(self.device)

        written = _as_labelled_by(parent, random.sample(chat.written(), _WRITTEN_DIALOGS))
        practice = Practice(self.dialogs, written, parent.model.history_length, random)
        acts = [label.name for label in labels]
        if self.new_acts:
            fit_new_acts(trained, self.new_acts, self.dialogs, written, random)
        Tuning(trained, acts, practice, written, random).run(progress)

        corpus = Corpus(labels, self.dialogs, [], [], credit=f"{self.credit}; {theirs.data}")
        recipe = recipe_of(self.parent, len(self.new_acts))
        words = recipe.words.model_copy(update={"vectors": self.model})
        description = f"{self.parent.name}, with what it learnt from {self.credit}."
        recipe = recipe.model_copy(update={"words": words, "description": description})
        return make_bundle(name, Run(corpus, recipe, self.seed), trained)


def _as_labelled_by(tagger: Tagger, dialogs: Sequence[Dialog]) -> list[Dialog]:
    answers = tagger.label_many(dialog.utterances() for dialog in dialogs)
    return [
        replace(dialog, acts=[(label.act,) if label.act else () for label in labels])
        for dialog, labels in zip(dialogs, answers, strict=True)
    ]
