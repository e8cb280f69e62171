import json

import pytest

from turntag.errors import SetupError
from turntag_training.data.corpora import load


def rows(dialogs):
    return sorted(
        (text, act) for d in dialogs for text, (act,) in zip(d.texts, d.acts, strict=True)
    )


@pytest.fixture
def treebank(archive):
    trees = "(1 (2 (2 is) (2 n't)) (4 fun))\n(3 (4 fun) (2 (2 -LRB-) (2 8\xa01\\/2)))\n"
    archive("sst", {f"trees/{part}.txt": trees for part in ("train", "dev", "test")})


@pytest.mark.usefixtures("treebank")
def test_sst_trains_on_each_distinct_phrase_and_scores_sentences():
    corpus = load("sst5")
    sentences = [("fun ( 8\xa01/2", "positive"), ("isn't fun", "negative")]
    neutral = [(text, "neutral") for text in ("is", "n't", "isn't", "(", "8\xa01/2", "( 8\xa01/2")]
    assert rows(corpus.train) == sorted([*sentences, *neutral, ("fun", "very_positive")])
    assert rows(corpus.validation) == rows(corpus.test) == sentences


@pytest.mark.usefixtures("treebank")
def test_binary_sst_merges_the_grades_and_drops_the_neutral():
    assert rows(load("sst2").train) == [
        ("fun", "positive"),
        ("fun ( 8\xa01/2", "positive"),
        ("isn't fun", "negative"),
    ]


def test_trec_is_latin_1_and_gives_up_a_tenth_for_validation(archive):
    train = "".join(f"LOC:city Where is café {n} ?\n" for n in range(20)).encode("latin-1")
    archive("trec", {"train_5500.label": train, "TREC_10.label": "NUM:date When : now ?\n"})
    corpus = load("trec")
    assert (len(corpus.train), len(corpus.validation)) == (18, 2)
    assert set(rows(corpus.train + corpus.validation)) == {
        (f"Where is café {n} ?", "location") for n in range(20)
    }
    assert rows(corpus.test) == [("When : now ?", "number")]


@pytest.mark.parametrize(
    "training",
    [
        {"training.1600000.csv": b'"0","1","d","q","u","ugh, \xe9"\n"4","2","d","q","u","&lt;3"\n'},
        {"sample/negative.txt": "ugh, é\n", "sample/positive.txt": "&lt;3\n"},
    ],
)
def test_tweets_come_as_a_csv_or_as_text_files(archive, training):
    test = '"2","1","d","q","u","neutral"\n"4","2","d","q","u","yay"\n'
    archive("sentiment140", {**training, "testdata.manual.csv": test})
    corpus = load("twitter")
    assert rows(corpus.train + corpus.validation) == [("<3", "positive"), ("ugh, é", "negative")]
    assert rows(corpus.test) == [("yay", "positive")]


@pytest.fixture
def sessions():
    """DSTC 4 in the layout of its handbook."""
    said = [("Guide", "%Uh where to?"), ("tourist", "100% Sentosa"), ("GUIDE", "")]
    meant = [
        [{"act": "QST ", "attributes": ["WHERE", "INFO"]}, {"act": "INI", "attributes": []}],
        [{"act": "RES", "attributes": [""]}],
        [{"act": "", "attributes": ["ACK"]}],
    ]
    files = {
        "log.json": [{"speaker": speaker, "transcript": text} for speaker, text in said],
        "label.json": [{"speech_act": acts} for acts in meant],
    }
    return {
        f"dstc4/data/{number:03}/{name}": json.dumps({"utterances": utterances})
        for number in range(1, 54)
        for name, utterances in files.items()
    }


def test_dstc4_has_the_papers_split_and_one_act_for_each_utterance(archive, sessions):
    archive("dstc4", sessions)
    corpus = load("dstc4")
    assert list(map(len, (corpus.train, corpus.validation, corpus.test))) == [24, 5, 6]
    dialog = corpus.test[0]
    assert dialog.speakers == ("guide", "tourist", "guide")
    assert dialog.texts == ("Uh where to?", "100% Sentosa", ".")
    assert dialog.acts == (("qst_where",), ("res",), ("none",))
    assert [label.tags for label in corpus.labels] == [["NONE"], ["QST_WHERE"], ["RES"]]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("log.json", None, "lacks session 31"),
        ("label.json", None, "no label.json for session 31"),
        ("label.json", '{"utterances": []}', "session 31: .* the same utterances"),
        ("log.json", "<html>", "session 31: .*JSONDecodeError"),
    ],
)
def test_a_faulty_dstc4_session_is_named(archive, sessions, name, content, cause):
    sessions[f"dstc4/data/031/{name}"] = content
    archive("dstc4", {path: text for path, text in sessions.items() if text})
    with pytest.raises(SetupError, match=cause):
        load("dstc4")


@pytest.mark.usefixtures("corpora")
@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("sst2", [6920, 872, 1821]),
        ("sst5", [8544, 1101, 2210]),
        ("trec", [4907, 545, 500]),
        ("csabstruct", [11333, 2026, 1349]),
    ],
)
def test_the_real_corpora_have_their_published_sizes(name, sizes):
    corpus = load(name)
    parts = corpus.train, corpus.validation, corpus.test
    assert [sum(len(d) for d in part if d.source != "phrases") for part in parts] == sizes
