"""Changes that leave an utterance's act alone, so that a model learns not to lean on them."""

import re
import string
import unicodedata
from random import Random

from turntag_training.data.spelling import UNSPACED

_WORD_JOINERS = "'\u2019"
_KEYBOARD = "qwertyuiop asdfghjkl zxcvbnm"
_OPENERS = "um uh er erm oh well so and but now hmm lol haha".split()  # noqa: SIM905
_ASIDES = "lol haha lmao hehe :) :D ;) :P then".split()  # noqa: SIM905
_LAST_MARK = re.compile(r"\s*[.?!\u3002\uff1f\uff01\u061f\u0964]+$")
_LATIN_ACCENTS = re.compile("(?<=[a-zA-Z])[\u0300-\u036f]+")
_SPACE_IN_UNSPACED = re.compile(f"(?<={UNSPACED.pattern}) (?={UNSPACED.pattern})")
# Russian's dotted e, and the Arabic letters that are typed without their hamza or dots.
_PLAIN_LETTERS = str.maketrans("\u0451\u0623\u0625\u0622\u0629", "\u0435\u0627\u0627\u0627\u0647")


class _Marks(dict[int, int | str]):
    """A `str.translate` table that turns punctuation into spaces."""

    def __init__(self, kept: str) -> None:
        super().__init__((ord(char), char) for char in kept)

    def __missing__(self, code: int) -> int | str:
        is_mark = unicodedata.category(chr(code)).startswith("P") or chr(code) in "<>"
        self[code] = " " if is_mark else code
        return self[code]


_ALL_BUT_APOSTROPHES = _Marks(_WORD_JOINERS)
# The ways in which typists and speech recognisers go without punctuation.
BARE_STYLES = [
    _ALL_BUT_APOSTROPHES,
    _ALL_BUT_APOSTROPHES,
    _Marks(_WORD_JOINERS + "-<>"),
    _Marks(""),
]
BARE_STYLES[-1].update(dict.fromkeys(map(ord, _WORD_JOINERS), ""))


def without_punctuation(text: str, style: _Marks = _ALL_BUT_APOSTROPHES) -> str:
    """A text that is nothing but punctuation stays, since a blank one cannot be labelled."""
    return " ".join(text.translate(style).split()) or text


def without_accents(text: str) -> str:
    """As people type in a hurry, or on a keyboard for another language."""
    plain = _LATIN_ACCENTS.sub("", unicodedata.normalize("NFD", text))
    return unicodedata.normalize("NFC", plain).translate(_PLAIN_LETTERS)


def mistype(text: str, random: Random) -> str:
    """One slip of typing, or one word more that does nothing."""
    return _slip(text, random) if random.random() < 0.6 else _add_aside(text, random)


def _add_aside(text: str, random: Random) -> str:
    match random.randrange(4):
        case 0:
            return f"{random.choice(_OPENERS)}{random.choice(['', ','])} {text}"
        case 1:
            return f"{text} {random.choice(_ASIDES)}"
        case 2:
            return f"{_nickname(random)}{random.choice(['', ',', ':', '...'])} {text}"
        case _:
            words = _LAST_MARK.sub("", text)
            return f"{words} {_nickname(random)}{text[len(words) :]}"


def _nickname(random: Random) -> str:
    """Runs of letters and of digits, as in a handle or an anonymised name."""
    runs = [
        "".join(random.choices(random.choice([string.ascii_lowercase, string.digits]), k=length))
        + random.choice(["", "", "", "_", "-"])
        for length in random.choices(range(1, 5), k=random.randint(1, 5))
    ]
    return "".join(runs) + random.choice(["x", "user", "guest", "man", "girl", "99", "7"])


def _slip(text: str, random: Random) -> str:
    at = random.randrange(len(text))
    before, char, after = text[:at], text[at], text[at + 1 :]
    match random.randrange(9):
        case 0 | 1 | 2 | 3 if UNSPACED.match(char):
            # One such character may be a whole word, and even the one that says no.
            typed = _SPACE_IN_UNSPACED.sub("", without_punctuation(text))
        case 0:
            typed = before + after
        case 1:
            typed = before + after[:1] + char + after[1:]
        case 2:
            typed = before + _neighbouring_key(char, random) + after
        case 3:
            typed = before + char * random.randint(2, 5) + after
        case 4:
            typed = text.replace("'", "").replace(",", "")
        case 5:
            typed = _LAST_MARK.sub(lambda mark: mark[0][-1] * random.randint(2, 4), text)
        case 6 if not _LAST_MARK.search(text):
            typed = text + random.choice([".", "..", "...", "....", "!", "!!"])
        case _:
            typed = _LAST_MARK.sub("", text)
    # In a word of two or three letters, a slip makes another word.
    return typed if len(text) > 3 or typed.startswith(text) else text


def _neighbouring_key(char: str, random: Random) -> str:
    at = _KEYBOARD.find(char.lower())
    if at < 0 or char == " ":
        return char
    return random.choice(_KEYBOARD[max(at - 1, 0) : at + 2].replace(" ", ""))
