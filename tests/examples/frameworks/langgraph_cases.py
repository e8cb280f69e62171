"""examples/langgraph_gate.py, with a scripted model. test_frameworks.py runs this."""

from uuid import uuid4

import pytest
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.types import Command

from examples import langgraph_gate as example

THREAD = {"configurable": {"thread_id": "1"}}


class ScriptedModel(GenericFakeChatModel):
    def bind_tools(self, tools):
        return self


def paying(*amounts):
    calls = [
        {"name": "pay", "args": {"payee": "Gasco", "dollars": dollars}, "id": uuid4().hex}
        for dollars in amounts
    ]
    return AIMessage("", tool_calls=calls)


class Chat:
    """Each step builds the graph anew, so all that it knows comes from the checkpoint's file."""

    def __init__(self, folder, *script):
        self._file, self._script = str(folder / "checkpoints.db"), iter([*script, "Done."])
        self._invoke({"messages": [("user", "Pay my gas bill")]})

    def reply(self, text):
        self._invoke(Command(resume=text))

    @property
    def question(self):
        return next((one.value for one in self.state.get("__interrupt__", [])), None)

    @property
    def results(self):
        return [one.content for one in self.state["messages"] if isinstance(one, ToolMessage)]

    def _invoke(self, given):
        with SqliteSaver.from_conn_string(self._file) as checkpointer:
            graph = example.build_graph(ScriptedModel(messages=self._script), checkpointer)
            self.state = graph.invoke(given, THREAD)


def test_an_answer_without_a_payment_needs_no_yes(tmp_path):
    chat = Chat(tmp_path)
    assert (chat.question, chat.state["messages"][-1].content) == (None, "Done.")


def test_a_yes_pays_all_that_was_named(tmp_path):
    chat = Chat(tmp_path, paying(240, 15))
    assert chat.question == "I will pay $240 to Gasco and $15 to Gasco. Shall I go ahead?"
    assert chat.results == []
    chat.reply("Yes please")
    assert chat.results == ["Paid $240.0 to Gasco.", "Paid $15.0 to Gasco."]
    assert chat.question is None


def test_a_yes_that_is_not_sure_enough_gets_the_question_again(tmp_path, monkeypatch):
    monkeypatch.setattr(example, "SURE_OF_A_YES", 1.01)
    chat = Chat(tmp_path, paying(240))
    chat.reply("Yes please")
    assert chat.results == []
    assert chat.question.startswith("I need a clear yes or no.")


@pytest.mark.parametrize(
    ("reply", "told"), [("No thanks", "declined"), ("What is it for?", "asks first")]
)
def test_a_no_or_a_question_goes_back_to_the_model(tmp_path, reply, told):
    chat = Chat(tmp_path, paying(240))
    chat.reply(reply)
    assert chat.results == [f"Nothing was paid. The user {told}: {reply}"]
    assert chat.state["messages"][-1].content == "Done."


def test_an_amended_payment_needs_its_own_yes(tmp_path):
    chat = Chat(tmp_path, paying(240), paying(200))
    chat.reply("Yes, but make it $200")
    assert chat.results == ["Nothing was paid. The user asks instead: Yes, but make it $200"]
    assert "$200" in chat.question
    chat.reply("Yes")
    assert chat.results[1:] == ["Paid $200.0 to Gasco."]


def test_the_gate_waits_and_its_history_survives_checkpoints(tmp_path):
    chat = Chat(tmp_path, paying(240))
    for reply in ["Hold on a second", "I'm not sure", "Wait a moment", "Maybe"]:
        chat.reply(reply)
        assert chat.question.startswith("There is no hurry."), reply
    assert chat.results == []
    label = example.tagger.conversation(chat.state["history"]).add("ok")
    assert (label.index, label.context) == (8, example.tagger.model.history_length)
    chat.reply("Yes, go ahead")
    assert chat.results == ["Paid $240.0 to Gasco."]


@pytest.mark.parametrize(
    "replies", [["I want to talk to a human"], ["This is useless"], ["asdfgh", "", " "]]
)
def test_a_person_takes_over(tmp_path, replies):
    chat = Chat(tmp_path, paying(240))
    for reply in replies:
        assert chat.question
        chat.reply(reply)
    assert (chat.question, chat.state["handed_over"]) == (None, True)
    assert [result.partition(".")[0] for result in chat.results] == ["Nothing was paid"]
