"""Where `split` cuts a text."""

import pytest
import sentencex
from hypothesis import given, settings
from hypothesis import strategies as st

from turntag.engine.text import sentence_spans

# Each is a text, with ¦ where a sentence ends.
TEXTS = [
    "hi there.¦ can you help me?¦ thanks!",
    "what??¦ no way!!!¦ ok.¦ fine",
    "No.¦ Mr. Smith paid $3.50 for no. 5 on example.com, e.g. by card.",
    'He said "Stop. Now."¦ Then he left.',
    "first¦\n\nsecond\nstill second",
    "thanks 😀.¦ 你好。¦ 再见",
    "你好。¦有停车场吗？¦价格是3．5元！¦谢谢",
    "はい。¦「そうです。」と言いました。¦ありがとう",
    "ठीक है।¦ क्या पार्किंग है?¦ हाँ |¦ धन्यवाद",
    "شكرا.¦ هل يوجد موقف؟¦ نعم",
    "ٹھیک ہے۔¦ شکریہ",
    "Да.¦ Это рядом, на ул. Ленина, т.д. и т.п. не нужно.¦ Спасибо!",
    "Sí.¦ ¿Viene la Sra. García?¦ ¡Gracias!",
    "Merci\xa0!¦ Mme. Dupont vient\u202f?¦ Oui",
    "Ja.¦ Am 3. Mai, z.B. um ca. 5 Uhr.¦ Danke.",
    "Τι κάνεις;¦ Καλά.",
    "ሰላም።¦ እንዴት ነህ፧¦ ደህና",
    "안녕하세요.¦ 주차장 있나요?¦ 네",
]


def sentences_of(text):
    return [text[start:end] for start, end in sentence_spans(text)]


@pytest.mark.parametrize("marked", TEXTS)
def test_sentences_of_chat(marked):
    assert sentences_of(marked.replace("¦", "")) == [part.strip() for part in marked.split("¦")]


@pytest.mark.parametrize("space", "\xa0\x85\u1680\u2003\u2028\u202f\u3000")
def test_any_space_counts_as_a_plain_one(space):
    text = "Plan B . Ask J. R. Smith . Ok"
    assert sentence_spans(text.replace(" ", space)) == sentence_spans(text)


@pytest.mark.parametrize("marked", TEXTS[:4] + TEXTS[6:9])
def test_a_long_text_is_cut_as_its_parts_are(marked):
    part = marked.replace("¦", "")
    assert sentences_of("\n\n".join([part] * 200)) == sentences_of(part) * 200


def test_the_splitter_reads_a_long_text_in_short_pieces(monkeypatch):
    lengths, split = [], sentencex.get_sentence_boundaries

    def measured(language, text):
        lengths.append(len(text))
        return split(language, text)

    monkeypatch.setattr(sentencex, "get_sentence_boundaries", measured)
    assert len(sentence_spans("好" * 9000 + "好。" * 5500)) == 5500
    assert max(lengths) <= 1000
    assert sum(lengths) <= 3 * 20_000


@settings(max_examples=200, derandomize=True, database=None, deadline=None)
@given(st.text("aB .?!\n\r\t\"'(é😀。।\u2028\xa0").filter(str.strip), st.sampled_from([1, 90]))
def test_sentences_lose_nothing_but_space(part, times):
    sentences = sentences_of(part * times)
    assert all(sentence == sentence.strip() != "" for sentence in sentences)
    assert "".join("".join(sentences).split()) == "".join((part * times).split())
