"""Turns a bundle back into a network that can go on learning."""

import torch
from pydantic import ValidationError
from torch import Tensor

from turntag.engine.bundle import TOKENIZER, Bundle
from turntag.engine.text import Tokenizer
from turntag.errors import InvalidInputError
from turntag_training.data.vocabulary import build_vocabulary
from turntag_training.learn import Trained
from turntag_training.model.encoders.dcnn import DcnnOptions
from turntag_training.model.network import Network
from turntag_training.model.weights import WORD_TABLE, bundle_weights
from turntag_training.recipe import Recipe, WordOptions

_MOST_NEW_TOKENS = 5000
_BY_TOKEN = "added.by_token"
_ADDED = {_BY_TOKEN, "added.by_features.weight", "added.by_features.bias", "head.by_history.weight"}


def recipe_of(bundle: Bundle, new_acts: int) -> Recipe:
    """The shape of a bundle's network as it was exported, with room for more acts."""
    try:
        recipe = Recipe.model_validate(bundle.manifest.recipe)
    except ValidationError as error:
        raise _not_ours(bundle) from error
    changes: dict[str, object] = {"added_acts": recipe.added_acts + new_acts}
    if isinstance(recipe.encoder, DcnnOptions):  # Its word vectors are already reduced.
        changes["encoder"] = recipe.encoder.model_copy(update={"rows": None})
    return recipe.model_copy(update=changes)


def reopen(model: str, bundle: Bundle, texts: list[str], new_acts: int) -> Trained:
    """The bundle's network, with tokens for what it cannot spell of `texts`, and more acts."""
    theirs = {name: torch.tensor(value) for name, value in bundle_weights(bundle).items()}
    if WORD_TABLE not in theirs:
        raise _not_ours(bundle)
    most = len(theirs.pop(WORD_TABLE)) + _MOST_NEW_TOKENS
    vocabulary = build_vocabulary(texts, WordOptions(vectors=model, vocabulary=most, min_count=1))
    classes = len(bundle.manifest.labels) + new_acts
    network = Network(recipe_of(bundle, new_acts), vocabulary.vectors, classes)
    ours = network.state_dict()
    weights = theirs | {WORD_TABLE: vocabulary.vectors}
    if _BY_TOKEN in theirs:
        weights[_BY_TOKEN] = _renumbered(theirs[_BY_TOKEN], bundle, vocabulary.tokens)
    for name in ours.keys() & _ADDED:
        weights[name] = _widened(weights.get(name), ours[name].shape)
    try:
        network.load_state_dict(weights)
    except RuntimeError as error:
        raise _not_ours(bundle) from error
    return Trained(network, vocabulary.tokenizer)


def _renumbered(table: Tensor, bundle: Bundle, tokens: list[str]) -> Tensor:
    """A table by the bundle's tokens, as one by these. A new token's row is zeros."""
    rows = dict(zip(Tokenizer(bundle.files[TOKENIZER].decode()).vocabulary, table, strict=True))
    zeros = torch.zeros_like(table[0])
    return torch.stack([rows.get(token, zeros) for token in tokens])


def _widened(weight: Tensor | None, shape: torch.Size) -> Tensor:
    """With zeros for the new acts."""
    wide = torch.zeros(shape)
    if weight is not None:
        wide[tuple(map(slice, weight.shape))] = weight
    return wide


def _not_ours(bundle: Bundle) -> InvalidInputError:
    return InvalidInputError(
        f"Training cannot go on from {bundle.name}: its graphs are not those of the recipe in its "
        "manifest. Use a bundle as `turntag train` wrote it."
    )
