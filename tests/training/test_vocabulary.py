import json

import pytest
import torch
from safetensors.torch import save_file

from turntag.engine.bundle import TOKENIZER, Bundle
from turntag.engine.text import Tokenizer
from turntag.errors import InvalidInputError
from turntag_training.data.spelling import SPECIAL, Spelling
from turntag_training.data.vocabulary import build_vocabulary
from turntag_training.recipe import WordOptions

GLOVE = "the 1 2\nCat 3 4\n. . . 5 6\nunseen 7 8\n"


def vocabulary(texts, **options):
    tokens, table, _ = build_vocabulary(texts, WordOptions(**options))
    return dict(zip(tokens, table.tolist(), strict=True))


def test_emoji_are_tokens_of_their_own():
    tokens = list(vocabulary(["it's fine👍", "it's fine 👎"]))
    [ids] = Tokenizer(Spelling.word_pieces().definition(tokens))(["IT\u2019S👍🏽fine👎🦊"])
    assert [tokens[n] for n in ids[1:-1]] == ["it", "'", "s", "👍", "fine", "👎", "[UNK]"]


@pytest.mark.parametrize(
    "content",
    [GLOVE, f"4 2\n{GLOVE}", "\ufeff" + GLOVE.replace("\n", " \r\n") + "\r\n"],
    ids=["glove", "word2vec", "windows"],
)
def test_text_files_of_vectors(tmp_path, content):
    (tmp_path / "vectors.txt").write_bytes(content.encode())
    vectors = vocabulary(["the cat purrs purrs"], vectors=str(tmp_path / "vectors.txt"))
    assert [vectors[word] for word in ("the", "cat", "unseen")] == [[1, 2], [3, 4], [7, 8]]
    assert vectors["[PAD]"] == [0, 0]
    assert "purrs" in vectors


@pytest.mark.parametrize("line", ["dog 1", "dog 1 x", "dog 1 nan"])
def test_a_bad_line_of_vectors_is_named(tmp_path, line):
    (tmp_path / "vectors.txt").write_text(f"{GLOVE}{line}\n")
    with pytest.raises(InvalidInputError, match="line 5: expected a word and 2 numbers"):
        vocabulary(["dog"], vectors=str(tmp_path / "vectors.txt"))


def test_an_emoji_starts_from_the_words_of_its_name(hub):
    pieces = [*SPECIAL, "thumbs", "up", "sign", "##s"]
    (hub / "tokenizer.json").write_text(Spelling.word_pieces().definition(pieces))
    table = torch.arange(8.0)[:, None].repeat(1, 2)
    save_file({"embeddings.word_embeddings.weight": table}, hub / "model.safetensors")
    vectors = vocabulary(["ups 👍"], vectors="some/model")
    assert (vectors["👍"], vectors["##s"]) == ([5, 5], [7, 7])


@pytest.mark.parametrize("pair", ["कुल कल", "かぎ かき", "sí si", "мой мои", "schön schon", "má ma"])
def test_different_words_get_different_tokens(pair):
    own = build_vocabulary([pair, pair], WordOptions()).tokenizer
    for definition in (own, Bundle.open("chat").files[TOKENIZER].decode()):
        first, second = Tokenizer(definition)(pair.split())
        assert first != second


def test_a_sentencepiece_model_is_renumbered_and_keeps_its_vectors(hub):
    pieces = ["<s>", "<pad>", "</s>", "<unk>", "▁", "▁No", "▁no", "no", "不要", "▁不要", ","]
    model = {"type": "Unigram", "vocab": [(piece, -1.0) for piece in pieces]}
    (hub / "tokenizer.json").write_text(json.dumps({"model": model}))
    table = torch.arange(len(pieces), dtype=torch.float)[:, None]
    save_file({"embeddings.word_embeddings.weight": table}, hub / "model.safetensors")
    _, vectors, definition = build_vocabulary(["no"], WordOptions(vectors="some/model"))
    [ids] = Tokenizer(definition)(["NO,nono 不要Ꮳ"])
    read = ["<s>", "▁No", ",", "▁No", "no", "▁", "不要", "<unk>", "</s>"]
    assert [pieces[int(vectors[number])] for number in ids] == read


def test_a_teachers_view_of_each_token_joins_its_vector(tmp_path):
    def lengths(texts):
        return torch.tensor([[float(len(text))] for text in texts])

    (tmp_path / "vectors.txt").write_text(GLOVE)
    options = WordOptions(vectors=str(tmp_path / "vectors.txt"))
    tokens, table, _ = build_vocabulary(["the cat"], options, lengths)
    assert table.shape[1] == 3
    assert table[tokens.index("unseen"), 2] == pytest.approx(2 * table[tokens.index("cat"), 2])
