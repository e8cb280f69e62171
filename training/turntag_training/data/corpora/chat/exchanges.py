"""Makes conversations from the cues and replies in `replies/`, by pairing them at random."""

from collections import defaultdict
from collections.abc import Iterator
from random import Random

from turntag.engine.text import sentence_spans
from turntag_training.data.corpora.chat.files import Block, Line, reply_blocks
from turntag_training.data.corpora.chat.strays import strays
from turntag_training.data.corpora.corpus import Dialog, Row

_STRAYS = "strays"
_JOINED_SHARE = 0.15
"""Of a source's replies to proposals, how many more are made by joining two."""

# How often each of these happens to an exchange.
_ENGLISH_CUE, _SPLIT_CUE, _ASIDES, _NO_CUE = 0.15, 0.3, 0.25, 0.3

# For replies that need no cue, the kinds that they may follow. An unknown word may be a name.
_CUE_KINDS = {
    "any": ["proposal"] * 4 + ["check", "news", "news", "more", "ask", "choice"],
    "stray": ["proposal"] * 4 + ["check", "check", "news", "mind", "more"],
}
# The acts that outrank a short yes that comes before them.
_RESERVATIONS = {"amend", "unsure", "hold", "handoff", "yes_no_question", "open_question", "deny"}
_SHORT, _ONE_WORD = 14, 7
"""In characters."""
_SHORT_REPEATS = {"news": 2, "own": 3, "mind": 12}


def dialogs(conversations: list[Dialog], pairings: int) -> list[Dialog]:
    """Each reply is in this many conversations, whose source is `replies-` and that of its file."""
    blocks = reply_blocks()
    cues: dict[tuple[str, str], list[Line]] = defaultdict(list)
    by_source: dict[str, list[Block]] = defaultdict(list)
    for block in blocks:
        cues[block.source, block.kind] += block.cues
        by_source[block.source].append(block)
    made: list[Dialog] = []
    for source, its_blocks in by_source.items():
        pairer = _Pairer(source, cues)
        made += pairer.dialogs(_pooled([*its_blocks, pairer.joined(its_blocks)]), pairings)
    # These replies get cues of any language. An aside with no proposal before it is only news.
    for kind, taken_from in {"news": "aside", "mind": "mind"}.items():
        cues[_STRAYS, kind] = [cue for b in blocks if b.kind == taken_from for cue in b.cues]
    return made + list(_Pairer(_STRAYS, cues).dialogs(_derived(conversations, blocks), pairings=1))


def _derived(conversations: list[Dialog], blocks: list[Block]) -> list[Block]:
    """More practice for short replies, whose act depends most on what came before."""
    lines = [
        Line(text, act) for d in conversations for text, (act,) in zip(d.texts, d.acts, strict=True)
    ]
    asked = [cue for block in blocks if block.kind in ("proposal", "check") for cue in block.cues]
    plain = [line for block in blocks if block.kind == "proposal" for line in block.replies]
    # A word whose sense "Do you mind?" turns round is practised as often in its usual sense.
    flipped = {line.text for block in blocks if block.kind == "mind" for line in block.replies}
    usual = [line for line in plain if line.text in flipped and len(line.text) <= _ONE_WORD]
    return [
        Block(_STRAYS, "own", asked, usual * _SHORT_REPEATS["mind"]),
        Block(_STRAYS, "stray", [], strays(lines, Random(0))),
        _one_word_replies(lines, {"offer", "request", "yes_no_question"}, {"affirm", "deny"}),
        _one_word_replies(lines, {"statement"}, {"acknowledge"}),
        *(
            block._replace(
                replies=[line for line in block.replies if len(line.text) <= _SHORT] * times
            )
            for block in blocks
            if (times := _SHORT_REPEATS.get(block.kind))
        ),
    ]


def _one_word_replies(lines: list[Line], cue_acts: set[str], reply_acts: set[str]) -> Block:
    """With cues from the conversations, so that what "yeah" does follows from any cue's act."""
    cues = [line for line in lines if line.act in cue_acts]
    replies = [line for line in lines if line.act in reply_acts and len(line.text) <= _ONE_WORD]
    return Block(_STRAYS, "own", cues, replies * 2)


class _Pairer:
    """Pairs the replies of one source. Its choices do not depend on other sources' replies."""

    def __init__(self, source: str, cues: dict[tuple[str, str], list[Line]]) -> None:
        self._source, self._cues, self._random = source, cues, Random(source)

    def dialogs(self, blocks: list[Block], pairings: int) -> Iterator[Dialog]:
        random = self._random
        for _ in range(pairings):
            rounds = [rows for block in blocks for rows in self._rounds(block)]
            random.shuffle(rounds)
            while rounds:
                taken = [rounds.pop() for _ in range(min(random.randint(1, 3), len(rounds)))]
                yield Dialog.of((row for rows in taken for row in rows), f"replies-{self._source}")

    def joined(self, blocks: list[Block]) -> Block:
        """Two replies in one: a yes and then a reservation, a second yes or thanks; or two noes."""
        random = self._random
        answers = [line for block in blocks if block.kind == "proposal" for line in block.replies]
        general = [line for block in blocks if block.kind == "any" for line in block.replies]
        openers = {
            act: [line.text for line in answers if line.act == act and len(line.text) <= _SHORT]
            for act in ("affirm", "deny")
        }
        endings = [line for line in answers if line.act in _RESERVATIONS | {"affirm"}]
        endings += [line for line in general if line.act in _RESERVATIONS - {"deny", "amend"}]
        replies = []
        for text, act in random.sample(endings, round(len(endings) * _JOINED_SHARE)):
            first = random.choice(["affirm", "deny"]) if act == "deny" else "affirm"
            if openers[first]:
                opener = random.choice(openers[first]).rstrip(".!")
                replies.append(Line(opener + random.choice([" ", ", ", ". "]) + text, act))
        return Block(self._source, "proposal", [], replies)

    def _rounds(self, block: Block) -> Iterator[list[Row]]:
        """Every reply once. In a round, the bot says the same cue again after each reply."""
        random = self._random
        replies = random.sample(block.replies, len(block.replies))
        while replies:
            kind = random.choice(_CUE_KINDS.get(block.kind, [block.kind]))
            cue = random.choice(block.cues) if kind == "own" else self._cue(kind)
            rows: list[Row] = []
            for _ in range(min(random.randint(1, 4), len(replies))):
                text, act = replies.pop()
                if block.kind not in _CUE_KINDS or random.random() > _NO_CUE:
                    rows += self._bot_rows(cue, kind)
                rows.append(("user", text, (act,)))
            yield rows

    def _cue(self, kind: str) -> Line:
        own = self._cues[self._source, kind]
        english = not own or self._random.random() < _ENGLISH_CUE
        return self._random.choice(self._cues["en", kind] if english else own)

    def _bot_rows(self, cue: Line, kind: str) -> list[Row]:
        """A cue, whole or sentence by sentence, and perhaps what the bot adds to it."""
        random = self._random
        spans = sentence_spans(cue.text) if random.random() < _SPLIT_CUE else []
        rows: list[Row] = [("bot", cue.text, (cue.act,))]
        if len(spans) > 1:
            rows = [("bot", cue.text[start:end], ()) for start, end in spans]
        if kind in ("proposal", "check", "news") and random.random() < _ASIDES:
            asides = [self._cue("aside") for _ in range(random.choice([1, 1, 2, 3, 3, 4]))]
            rows += [("bot", text, (act,)) for text, act in asides]
        return rows


def _pooled(blocks: list[Block]) -> list[Block]:
    """One block of each shared kind, so that replies of all acts follow one another."""
    pools: dict[str, Block] = {}
    for block in blocks:
        if block.kind != "own":
            empty = Block(block.source, block.kind, [], [])
            pools.setdefault(block.kind, empty).replies.extend(block.replies)
    return [*pools.values(), *(block for block in blocks if block.kind == "own")]
