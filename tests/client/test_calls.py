"""Each method of both clients, against a real server."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from itertools import repeat

import pandas
import pytest

from tests.support.messages import MESSAGES
from turntag import Alternative, AsyncClient, Client, Label, Tagger, errors

TALK = [
    {"speaker": "bot", "text": "Shall I book it?", "time": object()},
    {"speaker": "user", "text": "ok"},
    {"speaker": 3, "text": "Danke schön 👍"},
]


@pytest.fixture(scope="module")
def tagger():
    return Tagger.load()


def assert_same(labels, expected):
    def outline(label):
        return label.index, label.act, label.context, [part.text for part in label.segments]

    assert list(map(outline, labels)) == list(map(outline, expected))
    confidences = [label.confidence for label in expected]
    assert [label.confidence for label in labels] == pytest.approx(confidences, abs=1e-3)


def test_live_labels_equal_the_taggers(client, tagger, conversation_id):
    conversation = client.conversation(conversation_id)
    replies = [conversation.add(turn["text"], turn["speaker"]) for turn in TALK]
    assert_same(replies, tagger.label(TALK))
    assert [type(other) for other in replies[0].alternatives] == [Alternative] * 2
    assert len({reply.utterance_id for reply in replies}) == len(TALK)


def test_the_options_of_add_reach_the_server(client, conversation_id):
    conversation = client.conversation(conversation_id)
    assert conversation.add("hel", commit=False, top_k=1).alternatives == []
    reply = conversation.add("Hello. Who is it?", split=True, expected_index=0, utterance_id=0)
    assert [(part.index, part.text) for part in reply.segments] == [
        (0, "Hello."),
        (1, "Who is it?"),
    ]
    assert conversation.add("Hello. Who is it?", split=True, utterance_id=0).replayed
    assert conversation.get().next_index == 2


@pytest.mark.parametrize("name", [".", "..", "a/b/../c", "{x} ?#%2F", "é😀\n", 42])
def test_any_id_names_its_own_conversation(client, name):
    conversation = client.conversation(name)
    assert conversation.add("hello").conversation_id == str(name)
    assert conversation.get().conversation_id == str(name)
    assert conversation.delete() is None
    with pytest.raises(errors.UnknownConversationError):
        conversation.get()


def test_a_batch_equals_the_taggers(client, tagger):
    talk = [*TALK, "  ", "Fine. Bye!"]
    labels = client.label(talk, split=True, top_k=2)
    assert_same(labels, tagger.label(talk, split=True))
    assert isinstance(labels[0], Label)
    assert len(labels[0].alternatives) == 1
    assert labels[3].reason


def test_messages_get_the_taggers_labels(client, tagger):
    chats = [MESSAGES, TALK, MESSAGES[1:]]
    for labels, expected in zip(client.label_many(chats), tagger.label_many(chats), strict=True):
        assert_same(labels, expected)
        assert [label.reason for label in labels] == [label.reason for label in expected]


def test_many_conversations_keep_their_order_across_requests(client):
    conversations = [["x" * 19_000] * (count % 4) for count in range(50)]
    assert list(map(len, client.label_many(conversations))) == list(map(len, conversations))
    assert list(client.label_many([])) == []


def test_many_conversations_are_read_lazily(client):
    assert len(next(client.label_many(repeat(["word " * 3000])))) == 1


def test_the_named_model_serves_every_call(connect, server, conversation_id):
    client = connect(server.url, model="mrda")
    models = {model.name: model for model in client.models()}
    assert next(iter(models)) == "chat"
    assert client.conversation(conversation_id).add("hello").model == "mrda"
    [label] = client.label(["hello"], top_k=99)
    assert len(label.alternatives) == len(models["mrda"].labels) - 1
    with pytest.raises(errors.UnknownModelError, match="nope"):
        connect(server.url, model="nope").label(["hello"])


def test_a_conflict_tells_where_the_conversation_stands(client, conversation_id):
    conversation = client.conversation(conversation_id)
    conversation.add("hello", utterance_id="first")
    with pytest.raises(errors.IndexMismatchError) as mismatch:
        conversation.add("hello", expected_index=5)
    with pytest.raises(errors.DuplicateUtteranceError) as duplicate:
        conversation.add("other words", utterance_id="first")
    assert (mismatch.value.next_index, duplicate.value.index) == (1, 0)


@pytest.mark.parametrize(
    ("misuse", "cause"),
    [
        (lambda client: client.conversation("c").add(" "), "blank"),
        (lambda client: client.conversation("").add("hello"), "id is empty"),
        (lambda client: client.conversation(None).add("hello"), "id is empty"),
        (lambda client: client.conversation("\ud83d").add("hello"), "UTF-8"),
        (lambda client: client.label("hello"), "list of utterances"),
        (lambda client: client.label([{"content": "hello"}]), "text"),
        (lambda client: client.label(pandas.DataFrame(TALK)), "label_table"),
        (lambda client: list(client.label_many(pandas.DataFrame(TALK))), "label_table"),
    ],
)
def test_bad_input_names_its_cause(client, misuse, cause):
    with pytest.raises(errors.InvalidInputError, match=cause):
        misuse(client)


def test_the_key_is_sent_and_never_shown(connect, keyed_server):
    assert connect(keyed_server.url, api_key=keyed_server.key).models()
    with pytest.raises(errors.UnauthorizedError):
        connect(keyed_server.url, api_key="wrong").models()
    with pytest.raises(errors.InvalidInputError, match="line break") as refusal:
        connect(keyed_server.url, api_key="secret\n")
    assert "secret" not in str(refusal.value)


def test_a_url_needs_its_scheme(connect):
    with pytest.raises(errors.InvalidInputError, match="http://"):
        connect("localhost:8000")


def test_threads_share_a_client(server, conversation_id):
    with Client(server.url, timeout_s=90) as client, ThreadPoolExecutor(8) as pool:
        replies = pool.map(client.conversation(conversation_id).add, ["hello"] * 40)
        assert sorted(reply.index for reply in replies) == list(range(40))


def test_tasks_share_a_client(server, conversation_id):
    async def talk():
        async with AsyncClient(server.url, timeout_s=90) as client:
            add = client.conversation(conversation_id).add
            return await asyncio.gather(*map(add, ["hello"] * 150))

    assert sorted(reply.index for reply in asyncio.run(talk())) == list(range(150))
