import pytest
import torch
from safetensors.torch import save_file

from turntag.engine.text import Tokenizer
from turntag.errors import InvalidInputError
from turntag_training.data.vocabulary import SPECIAL, build_vocabulary, tokenizer_definition
from turntag_training.recipe import WordOptions

GLOVE = "the 1 2\nCat 3 4\n. . . 5 6\nunseen 7 8\n"


def vocabulary(texts, **options):
    tokens, table = build_vocabulary(texts, WordOptions(**options))
    return dict(zip(tokens, table.tolist(), strict=True))


def test_emoji_are_tokens_of_their_own():
    tokens = list(vocabulary(["it's fine👍", "it's fine 👎"]))
    [ids] = Tokenizer(tokenizer_definition(tokens))(["IT\u2019S👍🏽fine👎🦊"])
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
    (hub / "tokenizer.json").write_text(tokenizer_definition(pieces))
    table = torch.arange(8.0)[:, None].repeat(1, 2)
    save_file({"embeddings.word_embeddings.weight": table}, hub / "model.safetensors")
    vectors = vocabulary(["ups 👍"], vectors="some/model")
    assert (vectors["👍"], vectors["##s"]) == ([5, 5], [7, 7])
