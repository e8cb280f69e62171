"""Reads pretrained word vectors: a bundle's, a text file's or a Hugging Face model's."""

import json
from collections.abc import Container
from pathlib import Path
from typing import NamedTuple

import torch
from huggingface_hub import hf_hub_download
from huggingface_hub.errors import EntryNotFoundError, HfHubHTTPError
from safetensors import safe_open
from torch import Tensor

from turntag.engine.bundle import TOKENIZER, Bundle, shipped_models
from turntag.engine.text import Tokenizer
from turntag.errors import InvalidInputError
from turntag_training.data.spelling import SPECIAL, UNSPACED, Spelling, bare, words_of
from turntag_training.model.weights import WORD_TABLE, bundle_weights

Vectors = dict[str, Tensor]
"""By token, the commonest first."""

_TABLE_ENDINGS = ("word_embeddings.weight", "embed_tokens.weight", "wte.weight", "shared.weight")
_WORD_STARTS = ("\N{LATIN CAPITAL LETTER G WITH DOT ABOVE}", "\N{LOWER ONE EIGHTH BLOCK}")
_SENTENCEPIECE_SPECIAL = dict(zip(("<pad>", "<unk>", "<s>", "</s>"), SPECIAL, strict=True))


class Pretrained(NamedTuple):
    vectors: Vectors
    spelling: Spelling


def read_vectors(source: str | None, corpus_words: Container[str], common: int) -> Pretrained:
    """Of a text file, only the first `common` words and those of the corpus are kept."""
    if not source:
        return Pretrained({}, Spelling.word_pieces())
    if bundle := source_bundle(source):
        definition = bundle.files[TOKENIZER].decode()
        table = torch.tensor(bundle_weights(bundle)[WORD_TABLE])
        vectors = dict(zip(Tokenizer(definition).vocabulary, table, strict=True))
        return Pretrained(vectors, Spelling.of(definition))
    if Path(source).is_file():
        return Pretrained(_read_text(Path(source), corpus_words, common), Spelling.word_pieces())
    return _read_hub(source)


def source_bundle(source: str | None) -> Bundle | None:
    """The bundle that a recipe's `vectors` names, if it names one."""
    if source and (source in shipped_models() or Path(source).is_dir()):
        return Bundle.open(source)
    return None


def source_version(source: str | None) -> str | None:
    """Something that changes when a bundle or a file of vectors does."""
    if bundle := source_bundle(source):
        return bundle.version
    return str(Path(source).stat().st_mtime_ns) if source and Path(source).is_file() else None


def _read_text(path: Path, corpus_words: Container[str], common: int) -> Vectors:
    vectors: Vectors = {}
    size = 0
    # word2vec cuts long words in the middle of a character. Those words can match no text.
    with path.open(encoding="utf-8-sig", errors="replace") as lines:
        for number, line in enumerate(lines, start=1):
            fields = line.rstrip().replace("\t", " ").split(" ")
            if not line.strip() or (not size and len(fields) <= 2):  # word2vec's counts
                continue
            size = size or len(fields) - 1
            word = " ".join(fields[:-size]).lower()  # A few of GloVe's words have spaces.
            if word in vectors or (len(vectors) >= common and word not in corpus_words):
                continue
            try:
                vectors[word] = torch.tensor([float(field) for field in fields[-size:]])
                if len(fields) <= size or not vectors[word].isfinite().all():
                    raise ValueError
            except ValueError:
                raise InvalidInputError(
                    f"{path}, line {number}: expected a word and {size} numbers. "
                    "Word vectors must be GloVe or word2vec text, in UTF-8."
                ) from None
    if not vectors:
        raise InvalidInputError(f"{path} holds no word vectors.")
    return vectors


def _read_hub(model: str) -> Pretrained:
    try:
        definition = Path(hf_hub_download(model, "tokenizer.json")).read_bytes()
        weights = hf_hub_download(model, "model.safetensors")
    except (ValueError, EntryNotFoundError, HfHubHTTPError) as error:
        raise InvalidInputError(
            f"The word vectors {model!r} are no file, no bundle, and no Hugging Face model that "
            f"could be downloaded with its tokenizer.json and model.safetensors ({error})."
        ) from error
    with safe_open(weights, "pt") as tensors:
        names = [name for name in list(tensors.keys()) if name.endswith(_TABLE_ENDINGS)]
        if not names:
            raise InvalidInputError(f"{model} has no embedding table that turntag knows.")
        table = tensors.get_tensor(names[0]).float()
    theirs = json.loads(definition)["model"]
    if theirs.get("type") == "Unigram":
        return _as_unigram(theirs["vocab"], table)
    marked = theirs.get("continuing_subword_prefix") == "##"
    vectors: Vectors = {}
    for token, vector in zip(Tokenizer(definition.decode()).vocabulary, table, strict=False):
        piece = token
        if not marked:
            piece = token[1:] if token.startswith(_WORD_STARTS) else f"##{token}"
        vectors.setdefault(piece if piece.startswith("[") else piece.lower(), vector)
    return Pretrained(vectors, Spelling.word_pieces())


def _as_unigram(pieces: list[tuple[str, float]], table: Tensor) -> Pretrained:
    """SentencePiece's tokens in lower case. Of two that become one, the commoner counts."""
    vectors: Vectors = {}
    scores: dict[str, float] = {}
    for (piece, score), vector in zip(pieces, table, strict=False):
        token = _SENTENCEPIECE_SPECIAL.get(piece) or piece.lower().replace(_WORD_STARTS[1], " ")
        if token not in vectors and (token in SPECIAL or _is_useful(token)):
            vectors[token], scores[token] = vector, score
    return Pretrained(vectors, Spelling.unigram(scores))


def _is_useful(token: str) -> bool:
    """Whether the tokenizer can give this token, and it is no second form of another."""
    text = bare(token)
    if not text or words_of(text) != [text]:
        return token == " "
    # Chinese and Japanese words have no space before them, except at the start of a clause.
    return token == text or (text[0].isalnum() and not UNSPACED.match(text))
