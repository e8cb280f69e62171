"""Turns a bundle back into a network that can go on learning."""

import torch
from pydantic import ValidationError
from torch.nn import functional

from turntag.engine.bundle import Bundle
from turntag.errors import InvalidInputError
from turntag_training.data.vocabulary import build_vocabulary
from turntag_training.learn import Trained
from turntag_training.model.encoders.dcnn import DcnnOptions
from turntag_training.model.network import Network
from turntag_training.model.weights import WORD_TABLE, bundle_weights
from turntag_training.recipe import Recipe, WordOptions

_MOST_NEW_TOKENS = 5000
# Low enough that a new act starts out as good as never given.
_NEW_ACT_BIAS = -4.0


def recipe_of(bundle: Bundle) -> Recipe:
    """The shape of a bundle's network, as it was exported."""
    try:
        recipe = Recipe.model_validate(bundle.manifest.recipe)
    except ValidationError as error:
        raise _not_ours(bundle) from error
    # Without a width, the hidden layer would grow with the acts.
    width = recipe.head.width or len(bundle.manifest.labels)
    changes: dict[str, object] = {"head": recipe.head.model_copy(update={"width": width})}
    if isinstance(recipe.encoder, DcnnOptions):  # Its word vectors are already reduced.
        changes["encoder"] = recipe.encoder.model_copy(update={"rows": None})
    return recipe.model_copy(update=changes)


def reopen(model: str, bundle: Bundle, texts: list[str], new_acts: int) -> Trained:
    """The bundle's network, with tokens for what it cannot spell of `texts`, and more acts."""
    weights = {name: torch.tensor(value) for name, value in bundle_weights(bundle).items()}
    if WORD_TABLE not in weights:
        raise _not_ours(bundle)
    most = len(weights[WORD_TABLE]) + _MOST_NEW_TOKENS
    vocabulary = build_vocabulary(texts, WordOptions(vectors=model, vocabulary=most, min_count=1))
    network = Network(recipe_of(bundle), vocabulary.vectors, len(bundle.manifest.labels) + new_acts)
    try:
        u, b = weights["head.u.weight"], weights["head.u.bias"]
        weights[WORD_TABLE] = vocabulary.vectors
        weights["head.u.weight"] = functional.pad(u, (0, 0, 0, new_acts))
        weights["head.u.bias"] = functional.pad(b, (0, new_acts), value=_NEW_ACT_BIAS)
        network.load_state_dict(weights)
    except (KeyError, RuntimeError) as error:
        raise _not_ours(bundle) from error
    return Trained(network, vocabulary.tokenizer)


def _not_ours(bundle: Bundle) -> InvalidInputError:
    return InvalidInputError(
        f"Training cannot go on from {bundle.name}: its graphs are not those of the recipe in its "
        "manifest. Use a bundle as `turntag train` wrote it."
    )
