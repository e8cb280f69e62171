"""How a model cuts text into tokens: its `tokenizer.json`, whichever tokens it ends up with."""

import json
import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]"]
UNKNOWN = SPECIAL.index("[UNK]")
UNSPACED = re.compile("[\u3040-\u30ff\u4e00-\u9fff]")
"""Chinese characters and Japanese syllables, which are written without spaces."""

# Emoji style selectors, and Arabic's stretching stroke and optional vowel signs.
_IGNORED = "[\ufe0e\ufe0f\u0640\u064b-\u0652]"
# A word, or one other character. An emoji's skin tone is left out.
_WORD_OR_SIGN = r"[\p{L}\p{M}\p{N}]+|[^\s\p{Sk}]"
# The log-probability of a token that has none from pretraining.
_RARE = -20.0


@dataclass(frozen=True)
class Spelling:
    """Both kinds ignore letter case and keep accents, which tell words apart in most scripts."""

    rules: Mapping[str, Any]
    """A `tokenizer.json` whose vocabulary is yet to be filled in."""
    scores: Mapping[str, float] = field(default_factory=dict)
    """Each token's log-probability, for a Unigram model."""

    @classmethod
    def word_pieces(cls) -> Self:
        """Longest match first. A token that goes on with a word starts with `##`."""
        model = {
            "type": "WordPiece",
            "unk_token": SPECIAL[UNKNOWN],
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
        }
        return cls(_rules(model, _normalizers(part_ideographs=True), _WORD_OR_SIGN))

    @classmethod
    def unigram(cls, scores: Mapping[str, float]) -> Self:
        """The likeliest tokens, also in scripts without spaces. A word starts with a space."""
        space_before_words = [
            _replace(r"[\p{P}\p{S}]\K", " "),
            {"type": "Prepend", "prepend": " "},
        ]
        normalizers = _normalizers(part_ideographs=False) + space_before_words
        model = {"type": "Unigram", "unk_id": UNKNOWN}
        return cls(_rules(model, normalizers, f" ?{_WORD_OR_SIGN}"), scores)

    @classmethod
    def of(cls, definition: str) -> Self:
        """That of a bundle's `tokenizer.json`."""
        rules = json.loads(definition)
        vocabulary = rules["model"].pop("vocab")
        return cls(rules, dict(vocabulary) if isinstance(vocabulary, list) else {})

    @property
    def is_unigram(self) -> bool:
        return bool(self.rules["model"]["type"] == "Unigram")

    def definition(self, tokens: Iterable[str]) -> str:
        """The text of a `tokenizer.json`. `tokens` start with the special ones."""
        vocabulary: object
        if self.is_unigram:
            vocabulary = [(token, round(self.scores.get(token, _RARE), 2)) for token in tokens]
        else:
            vocabulary = {token: number for number, token in enumerate(tokens)}
        whole = {**self.rules, "model": {**self.rules["model"], "vocab": vocabulary}}
        return json.dumps(whole, separators=(",", ":"), ensure_ascii=False)


def words_of(text: str) -> list[str]:
    """The words and signs of a text, as a tokenizer finds them before it cuts them further."""
    text = re.sub(_IGNORED, "", unicodedata.normalize("NFKC", text).lower())
    marks = "".join(char for char in set(text) if unicodedata.category(char).startswith("M"))
    return re.findall(rf"(?:[^\W_]|[\0{marks}])+|[^\s\ud800-\udfff]", text.replace("\0", ""))


def bare(token: str) -> str:
    """A token's characters, without the sign of its place in a word."""
    return token.removeprefix("##").removeprefix(" ")


def _normalizers(*, part_ideographs: bool) -> list[dict[str, Any]]:
    return [
        {"type": "NFKC"},
        {"type": "Replace", "pattern": {"String": "\u2019"}, "content": "'"},
        _replace(_IGNORED, ""),
        {
            "type": "BertNormalizer",
            "clean_text": True,
            "handle_chinese_chars": part_ideographs,
            "strip_accents": False,
            "lowercase": True,
        },
    ]


def _replace(pattern: str, content: str) -> dict[str, Any]:
    return {"type": "Replace", "pattern": {"Regex": pattern}, "content": content}


def _rules(model: dict[str, Any], normalizers: list[dict[str, Any]], word: str) -> dict[str, Any]:
    return {
        "version": "1.0",
        "added_tokens": [],
        "normalizer": {"type": "Sequence", "normalizers": normalizers},
        "pre_tokenizer": {
            "type": "Split",
            "pattern": {"Regex": word},
            "behavior": "Removed",
            "invert": True,
        },
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 2], "sep": ["[SEP]", 3]},
        "model": model,
    }
