"""Text that means nothing, from which `chat` learns not to guess at what it cannot read."""

import string
from random import Random

_KEY_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm", string.ascii_lowercase)
_CONSONANTS = [*"bcdfghjklmnprstvwxzžšłč", "sh", "ng", "kh", "ts", "mb", "kw", "th"]
_VOWELS = [*"aaeeiioouuyäõøə", "aa", "ii", "ou"]
# The scripts from Greek to Mongolian, each of which has its letters side by side.
_SCRIPTS = "".join(filter(str.isalpha, map(chr, range(0x370, 0x18B0))))
_ALPHABET_SIZE = 32
_CYRILLIC = "".join(map(chr, range(0x430, 0x450)))


def gibberish(random: Random) -> str:
    """Invented words, mashed keys, or letters of some script at random."""
    start = random.randrange(len(_SCRIPTS) - _ALPHABET_SIZE)
    alphabets = ["", random.choice(_KEY_ROWS), _CYRILLIC, _SCRIPTS[start:][:_ALPHABET_SIZE]]
    [alphabet] = random.choices(alphabets, weights=[10, 4, 1, 6])
    words = [_word(alphabet, random) for _ in range(random.choice([1, 1, 1, 2, 2, 3, 5]))]
    return " ".join(words) + random.choice(["", "", "", ".", "!"])


def _word(alphabet: str, random: Random) -> str:
    """Too long to be a yes or a no by chance. Without an alphabet, it can be pronounced."""
    if alphabet:
        return "".join(random.choices(alphabet, k=random.randint(4, 9)))
    sounds = [random.choice(kind) for kind in [_CONSONANTS, _VOWELS] * 4]
    return "".join(sounds[random.randrange(2) : random.randint(5, 8)])
