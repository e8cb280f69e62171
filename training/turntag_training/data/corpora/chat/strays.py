"""Replies that answer nothing.

Most short replies to a proposal are a yes or a no. Without these, a model would guess one of the
two for any words that it does not know.
"""

import re
import string
from collections import Counter
from collections.abc import Callable, Sequence
from random import Random

from turntag_training.data.corpora.chat.files import Line

_GIBBERISH, _SENTENCES, _WORDS = 18_000, 10_000, 6000
_KEEP_THEIR_ACT = {"statement", "open_question", "yes_no_question"}
_WORD = re.compile(r"(?<!\S)[^\W\d_]{4,12}(?!\S)")
_RARE = range(2, 7)
"""How often a word occurs that is known, but is no usual answer."""

_KEY_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm", string.ascii_lowercase)
_CONSONANTS = "b c d f g h j k l m n p r s t v w x z ž š ł sh ng kh ts mb qu th br gl pl sn ck"
_VOWELS = "a a e e i i o o u u y ä õ ø aa ii oo ou"
# The scripts from Greek to Mongolian, each of which has its letters side by side.
_SCRIPTS = "".join(filter(str.isalpha, map(chr, range(0x370, 0x18B0))))
_ALPHABET_SIZE = 32
# Stray keys, and the signs of mathematics and of box drawing.
_SIGNS = ("#$%&*/;=@[\\]^_`{|}~§¬¶¦", "".join(map(chr, range(0x2200, 0x2580))))


def strays(lines: Sequence[Line], random: Random) -> list[Line]:
    """Gibberish, and sentences and single words from among these lines."""
    counts = Counter(word for line in lines for word in _WORD.findall(line.text.lower()))
    stated = (w for text, act in lines if act == "statement" for w in _WORD.findall(text.lower()))
    rare = [word for word in stated if counts[word] in _RARE]
    phrases = (" ".join(random.choices(rare, k=random.choice([1, 1, 2]))) for _ in range(_WORDS))
    return [
        *(Line(_gibberish(rare, random), "other") for _ in range(_GIBBERISH)),
        *random.sample([line for line in lines if line.act in _KEEP_THEIR_ACT], _SENTENCES),
        *(Line(phrase, "statement") for phrase in phrases),
    ]


def _gibberish(rare_words: Sequence[str], random: Random) -> str:
    """Invented words, mashed keys, stray signs, or letters of some script at random."""
    start = random.randrange(len(_SCRIPTS) - _ALPHABET_SIZE)
    keys, script = random.choice(_KEY_ROWS), _SCRIPTS[start:][:_ALPHABET_SIZE]
    # A word is too long to be a yes or a no by chance.
    makers: list[Callable[[], str]] = [
        lambda: _pronounceable(random),
        lambda: random.choice(rare_words)[:3] + random.choice(rare_words)[-4:],
        lambda: "".join(random.choices(keys, k=random.randint(4, 9))),
        lambda: "".join(random.choices(script, k=random.randint(4, 9))),
        lambda: "".join(random.choices(random.choice(_SIGNS), k=random.randint(1, 3))),
    ]
    [word] = random.choices(makers, weights=[8, 4, 3, 4, 1])
    words = [word() for _ in range(random.choice([1, 1, 1, 2, 2, 3, 5]))]
    return " ".join(words) + random.choice(["", "", "", ".", "!"])


def _pronounceable(random: Random) -> str:
    sounds = [random.choice(kind.split()) for kind in [_CONSONANTS, _VOWELS] * 4]
    return "".join(sounds[random.randrange(2) : random.randint(5, 8)])
