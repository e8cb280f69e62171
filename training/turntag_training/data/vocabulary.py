"""Chooses a model's tokens, and the word vectors that they start from."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain

import torch
from torch import Tensor

from turntag.engine.text import PADDING, Tokenizer
from turntag_training.data.vectors import Vectors, read_vectors
from turntag_training.recipe import WordOptions

SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]"]
UNKNOWN = SPECIAL.index("[UNK]")

_RANDOM_SIZE = 128
_RANDOM_SCALE = 0.1
_WORD = re.compile(r"[^\W_]+|\S")


def tokenizer_definition(tokens: Iterable[str]) -> str:
    """A `tokenizer.json` of lower-cased word pieces. `tokens` start with the special ones."""
    straight_quote = {"type": "Replace", "pattern": {"String": "\u2019"}, "content": "'"}
    lower_case = {
        "type": "BertNormalizer",
        "clean_text": True,
        "handle_chinese_chars": True,
        "strip_accents": None,
        "lowercase": True,
    }
    return json.dumps(
        {
            "version": "1.0",
            "added_tokens": [],
            "normalizer": {"type": "Sequence", "normalizers": [straight_quote, lower_case]},
            # Unlike BERT's, this parts an emoji from the word beside it, and drops its skin tone.
            "pre_tokenizer": {
                "type": "Split",
                "pattern": {"Regex": r"[\p{L}\p{N}]+|[^\s\p{Sk}]"},
                "behavior": "Removed",
                "invert": True,
            },
            "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 2], "sep": ["[SEP]", 3]},
            "model": {
                "type": "WordPiece",
                "unk_token": "[UNK]",
                "continuing_subword_prefix": "##",
                "max_input_chars_per_word": 100,
                "vocab": {token: number for number, token in enumerate(tokens)},
            },
        },
        separators=(",", ":"),
    )


def build_vocabulary(texts: Sequence[str], options: WordOptions) -> tuple[list[str], Tensor]:
    """The tokens for these training texts, and their (tokens, size) starting vectors."""
    words = Counter(_WORD.findall(_normalise(" ".join(texts))))
    pretrained = read_vectors(options.vectors, words, options.vocabulary) if options.vectors else {}
    spell = _Speller(pretrained)
    new_words = [
        word
        for word, count in words.most_common()
        if (count >= options.min_count or _is_emoji(word)) and not spell(word)
    ]
    tokens = _commonest([*pretrained, *new_words], words, options.vocabulary)
    table = _starting_vectors(tokens, pretrained, spell, options)
    table[PADDING] = 0
    return tokens, table


class _Speller:
    """Cuts a word into some of the given tokens, or into none if they cannot spell it."""

    def __init__(self, tokens: Iterable[str]) -> None:
        self._tokens = list(dict.fromkeys([*SPECIAL, *tokens]))
        self._tokenize = Tokenizer(tokenizer_definition(self._tokens))

    def __call__(self, word: str) -> list[str]:
        [ids] = self._tokenize([word])
        return [self._tokens[number] for number in ids if number >= len(SPECIAL)]


def _commonest(candidates: list[str], words: Counter[str], limit: int) -> list[str]:
    """Single characters, so that any word can be spelt; then by use; then in the given order."""
    spell = _Speller(candidates)
    uses = Counter[str]()
    for word, count in words.items():
        for token in spell(word):
            uses[token] += count

    def rank(token: str) -> tuple[bool, int, bool]:
        letters = token.removeprefix("##")
        foreign = not letters.isascii() and not _is_emoji(letters)
        return foreign or len(letters) > 1, -uses[token], foreign

    ordinary = [token for token in candidates if _WORD.fullmatch(token.removeprefix("##"))]
    return list(dict.fromkeys(chain(SPECIAL, sorted(ordinary, key=rank))))[:limit]


def _starting_vectors(
    tokens: list[str], pretrained: Vectors, spell: _Speller, options: WordOptions
) -> Tensor:
    if not pretrained:
        size = options.size or _RANDOM_SIZE
        return torch.randn(len(tokens), size) * (options.scale or _RANDOM_SCALE)
    known = torch.stack(list(pretrained.values()))
    table = known.mean(dim=0) + torch.randn(len(tokens), known.shape[1]) * known.std(dim=0) / 2
    for number, token in enumerate(tokens):
        if token in pretrained:
            table[number] = pretrained[token]
        elif _is_emoji(token) and (pieces := spell(unicodedata.name(token))):
            table[number] = torch.stack([pretrained[piece] for piece in pieces]).mean(dim=0)
    if options.size and options.size < table.shape[1]:
        table = table - table.mean(dim=0)
        principal_axes = torch.linalg.eigh(table.T @ table).eigenvectors.flip(1)
        table = table @ principal_axes[:, : options.size]
    return table * (options.scale / table.std() if options.scale else 1)


def _normalise(text: str) -> str:
    """Lower case without accents, as the tokenizer sees it."""
    decomposed = unicodedata.normalize("NFD", text.lower())
    marks = {ord(char): None for char in set(decomposed) if unicodedata.category(char) == "Mn"}
    return decomposed.translate(marks)


def _is_emoji(word: str) -> bool:
    return len(word) == 1 and unicodedata.category(word) == "So"
