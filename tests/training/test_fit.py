from dataclasses import replace
from random import Random

import pytest
import torch

from turntag import Tagger
from turntag.engine.bundle import Act
from turntag.errors import InvalidInputError
from turntag_training import fit
from turntag_training.data.augment import mistype, without_accents, without_punctuation
from turntag_training.data.corpora.corpus import Corpus, Dialog
from turntag_training.learn import Run
from turntag_training.loss import negative_log_likelihoods
from turntag_training.recipe import load_recipe, recipe_names
from turntag_training.train import train

RECIPE = """
dropout = 0.1
words = { size = 8, scale = 1.0 }
encoder = { kind = "cnn", filters = 16 }
head = { d1 = 1, width = 16 }
augment = { no_punctuation = 0.3, typing = 0.1 }
fit = { epochs = 4, batch = 16, learning_rate = 0.02, average = 0.5 }
"""
LEADS = {"offer": ("shall I book it?", "affirm"), "news": ("it is booked.", "heard")}


def corpus():
    """Only the history tells what "ok" does."""
    random = Random(0)
    dialogs = [
        Dialog.of([("a", LEADS[act][0], (act,)), ("b", "ok", (LEADS[act][1],))])
        for act in random.choices(list(LEADS), k=100)
    ]
    labels = [Act(name=name, tags=[name]) for name in ("offer", "news", "affirm", "heard")]
    return Corpus(labels, dialogs[:80], dialogs[80:90], dialogs[90:])


@pytest.fixture
def recipe(tmp_path):
    (tmp_path / "recipe.toml").write_text(RECIPE)
    return lambda **changes: load_recipe(str(tmp_path / "recipe.toml"), changes)


@pytest.mark.parametrize("encoder", ["cnn", "lstm"])
def test_a_trained_bundle_uses_its_history(tmp_path, recipe, quiet, encoder):
    run = Run(corpus(), recipe(encoder={"kind": encoder}))
    assert train(run, tmp_path / "model", quiet).scores["test"]["accuracy"] == 1
    tagger = Tagger.load(tmp_path / "model")
    assert [tagger.label([lead, "ok"])[1].act for lead, _ in LEADS.values()] == ["affirm", "heard"]
    assert not run.checkpoint.exists()


def test_a_few_right_answers_do_not_make_a_model_certain(recipe, quiet):
    run = Run(corpus(), recipe())
    trained = run.learn(quiet)
    validation = run.examples(run.corpus.validation, trained)
    logits = trained.network.logits(validation)
    assert (len(logits), fit.accuracy(logits, validation)) == (20, 1)
    assert logits.softmax(dim=1).amax(dim=1).mean() == pytest.approx(21 / 22, abs=0.03)


@pytest.mark.parametrize("sparse", [False, True])
def test_a_resumed_run_ends_as_an_unbroken_one_does(recipe, quiet, monkeypatch, sparse):
    run = Run(corpus(), recipe(fit={"sparse_words": sparse}), seed=3)
    unbroken = run.learn(quiet).network.state_dict()
    run.checkpoint.unlink()

    steps, step = [], fit.Fit._step

    def break_once(self, *arguments):
        steps.append(1)
        if len(steps) == 15:
            raise KeyboardInterrupt
        step(self, *arguments)

    monkeypatch.setattr(fit, "_CHECKPOINT_EVERY_S", 0)
    monkeypatch.setattr(fit.Fit, "_step", break_once)
    with pytest.raises(KeyboardInterrupt):
        run.learn(quiet)
    torch.testing.assert_close(run.learn(quiet).network.state_dict(), unbroken)
    assert len(steps) == 4 * 10 + 1
    assert replace(run, seed=4).checkpoint != run.checkpoint


def test_runs_that_differ_only_in_their_kind_of_encoder_share_no_checkpoint(recipe):
    kinds = ["cnn", "lstm", "dcnn", "nbow", "max-tdnn"]
    runs = [
        Run(
            corpus(),
            recipe(
                encoder={
                    "kind": kind,
                }
            ),
        )
        for kind in kinds
    ]
    assert len({run.checkpoint for run in runs}) == len(kinds)


def test_caution_gives_close_calls_to_another_act(recipe, quiet):
    def odds_of_a_yes(amount):
        run = Run(corpus(), recipe(caution={"affirm": amount}))
        trained = run.learn(quiet)
        unknown_lead = run.examples([Dialog.of([("b", "ok", ())])], trained)
        [[*_, affirm, heard]] = trained.network.logits(unknown_lead)
        return affirm - heard

    assert odds_of_a_yes(3) < odds_of_a_yes(0) - 0.5


@pytest.mark.parametrize("teachers", [0, 1])
def test_an_act_that_needs_earlier_words_is_not_learnt_for_a_first_line(
    tmp_path, recipe, quiet, teachers
):
    talk = Dialog.of([("a", "shall I", ("offer",)), ("a", "book it", ("more",))] * 4)
    labels = [Act(name=name, tags=[name]) for name in ("offer", "more")]

    def acts(never_first):
        settings = recipe(
            never_first=never_first,
            augment={"short_history": 0.5},
            teachers=[str(tmp_path / "recipe.toml")] * teachers,
        )
        run = Run(Corpus(labels, [talk] * 40, [talk], []), settings)
        trained = run.learn(quiet)
        logits = trained.network.logits(
            run.examples([Dialog.of([("a", "book it", ())]), talk], trained)
        )
        return [run.acts[best] for best in logits.argmax(dim=1)[:3]]

    assert acts([]) == ["more", "offer", "more"]
    assert acts(["more"]) == ["offer", "offer", "more"]


def test_training_stops_when_patience_runs_out(recipe, quiet, monkeypatch):
    scores = [0.5, 0.9, 0.8, 0.7, 1.0]
    monkeypatch.setattr(fit, "accuracy", lambda *_: scores.pop(0))
    Run(corpus(), recipe(fit={"epochs": 50, "patience": 2})).learn(quiet)
    assert scores == [1.0]


def test_a_student_learns_from_its_teachers_alone(tmp_path, recipe, quiet):
    student = recipe(teachers=[str(tmp_path / "recipe.toml")] * 2, teacher_share=1)
    assert train(Run(corpus(), student), tmp_path / "model", quiet).scores["test"]["accuracy"] == 1
    assert len(list(tmp_path.rglob("*.answers"))) == 2


def test_several_allowed_acts_share_the_likelihood():
    logits = torch.tensor([[0.2, 0.3, 0.5]]).log()
    loss = negative_log_likelihoods(logits, torch.tensor([[True, False, True]]))
    assert loss.neg().exp().item() == pytest.approx(0.7)


@pytest.mark.parametrize("name", recipe_names())
def test_shipped_recipes_name_shipped_teachers(name):
    assert set(load_recipe(name).teachers) <= set(recipe_names()) - {name}


def test_a_misspelt_setting_is_named(recipe):
    with pytest.raises(InvalidInputError, match=r"fit\.epocs"):
        recipe(fit={"epocs": 3})


def test_bare_text_keeps_its_words_and_emoji():
    assert without_punctuation("Well, it's <laughter> so-so?! 👍") == "Well it's laughter so so 👍"
    assert without_punctuation("??") == "??"
    assert without_punctuation("¿Sí? 好的\uff0c谢谢。हाँ। لماذا؟") == "Sí 好的 谢谢 हाँ لماذا"


def test_accents_are_dropped_only_where_typists_drop_them():
    assert without_accents("Não, schön ещё कुल かぎ мой") == "Nao, schon еще कुल かぎ мой"


def test_mistyping_never_turns_a_short_word_into_another():
    random = Random(0)
    typed = {mistype("no", random) for _ in range(200)}
    assert len(typed) > 3
    assert all("no" in text for text in typed)
