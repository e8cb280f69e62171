"""A recipe: everything about a training run but its data and its seed."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
)

from turntag.errors import InvalidInputError
from turntag_training.model.encoders import EncoderOptions
from turntag_training.model.encoders.cnn import CnnOptions
from turntag_training.model.encoders.encoder import Options
from turntag_training.model.head import HeadOptions

RECIPES = Path(__file__).parent / "recipes"

Share = Annotated[float, Field(ge=0, le=1)]


class WordOptions(Options, frozen=True):
    vectors: str | None = None
    """A bundle, a GloVe or word2vec text file, or a Hugging Face model. Random if not given."""
    size: PositiveInt | None = None
    """Larger pretrained vectors are reduced to this. Random ones have 128 if it is not given."""
    scale: PositiveFloat | None = None
    """The standard deviation to start from, if not the pretrained vectors' own."""
    vocabulary: int = Field(default=30_000, ge=500)
    min_count: PositiveInt = 2
    """How often a word without a pretrained vector must occur to get a token."""
    ignore: list[str] = Field(default=[])
    """Sources of the corpus that have no say in which tokens there are."""
    taught: bool = False
    """Whether a token's vector also holds what the first teacher makes of that token alone."""


class AugmentOptions(Options, frozen=True):
    """The share of stretches, utterances or tokens that each change applies to."""

    no_punctuation: Share = 0
    no_accents: Share = 0
    no_speakers: Share = 0
    short_history: Share = 0
    typing: Share = 0
    unknown_words: Share = 0


class FitOptions(Options, frozen=True):
    optimizer: Literal["adamw", "adadelta", "adagrad"] = "adamw"
    learning_rate: PositiveFloat = 2e-3
    word_rate: NonNegativeFloat = 1
    """The word vectors learn at this multiple of the rate. At 0 they are frozen."""
    encoder_rate: PositiveFloat = 1
    weight_decay: NonNegativeFloat = 0
    """Adagrad and Adadelta add it to the gradient, as an L2 penalty does."""
    word_decay: NonNegativeFloat = 1
    """The word vectors decay at this multiple of `weight_decay`."""
    sparse_words: bool = False
    """Whether a step changes only its own words' vectors, by Adam and with no decay or average.

    With a large vocabulary that halves the time.
    """
    schedule: Literal["constant", "linear"] = "linear"
    average: Share = 0
    """The decay of a moving average of the weights, which is then what is kept."""
    epochs: PositiveInt = 6
    min_steps: int = 0
    """A small corpus gets as many more epochs as this takes."""
    patience: PositiveInt = 10
    batch: PositiveInt = 256
    stretch: PositiveInt = 32
    """A batch is made of stretches of up to this many consecutive utterances."""
    mix: dict[str, PositiveFloat] = Field(default={})
    """For a source of the corpus, how much of it an epoch sees, if not all of it once."""
    speaker_weights: dict[str, NonNegativeFloat] = Field(default={})
    """For a speaker's name, how much its utterances count in the loss, if not 1."""

    def share_of(self, source: str) -> float:
        """A source `a-b` that has no share of its own takes that of `a`."""
        return self.mix.get(source) or self.mix.get(source.partition("-")[0], 1)


class Recipe(Options, frozen=True):
    description: str = ""
    words: WordOptions = WordOptions()
    encoder: EncoderOptions = Field(default=CnnOptions(), discriminator="kind")
    dropout: float = Field(default=0, ge=0, lt=1)
    """After the encoder's pooling."""
    vector_size: PositiveInt | None = None
    """The pooled features are projected to this size, if it is given."""
    head: HeadOptions = HeadOptions()
    added_acts: NonNegativeInt = 0
    """How many of the last acts `--from` has added."""
    augment: AugmentOptions = AugmentOptions()
    fit: FitOptions = FitOptions()
    teachers: list[str] = Field(default=[])
    """Recipes that are trained first. Their mean probabilities become the targets."""
    teacher_share: Share = 0.8
    """How much of a target comes from the teachers, and not from the corpus's label."""
    untaught: list[str] = Field(default=[])
    """Sources of the corpus that the teachers neither learn from nor label."""
    never_first: list[str] = Field(default=[])
    """Acts that a speaker's first utterance cannot have, even in a stretch that starts late."""
    caution: dict[str, NonNegativeFloat] = Field(default={})
    """For an act that is costly to give wrongly, how much is taken off its logit after training."""


def load_recipe(name: str, changes: dict[str, Any] | None = None) -> Recipe:
    """A shipped recipe or a TOML file, with `changes` laid over it."""
    try:
        return Recipe.model_validate(_merge(_read(name), changes or {}))
    except ValidationError as error:
        first = error.errors()[0]
        setting = ".".join(map(str, first["loc"]))
        raise InvalidInputError(f"Recipe {name}, {setting}: {first['msg']}.") from error


def recipe_names() -> list[str]:
    return sorted(path.stem for path in RECIPES.glob("*.toml"))


def _read(name: str) -> dict[str, Any]:
    """A recipe's tables, over those of the shipped recipe that it `extends`."""
    path = RECIPES / f"{name}.toml" if name in recipe_names() else Path(name)
    if not path.is_file():
        raise InvalidInputError(
            f"{name!r} is neither a file nor a recipe ({', '.join(recipe_names())})."
        )
    try:
        tables = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise InvalidInputError(f"{path} is not TOML in UTF-8: {error}.") from error
    if (base := tables.pop("extends", None)) is None:
        return tables
    if base not in recipe_names():
        raise InvalidInputError(f"{path} extends {base!r}, which is not a shipped recipe.")
    return _merge(_read(base), tables)


def _merge(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Tables merge, except that an encoder of another kind starts from its own defaults."""
    if "kind" in changes and changes["kind"] != base.get("kind"):
        return changes
    merged = dict(base)
    for key, value in changes.items():
        both_tables = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = _merge(base[key], value) if both_tables else value
    return merged
