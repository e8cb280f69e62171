"""A LangGraph agent that spends money only after a clear yes.

    graph = build_graph(model, checkpointer)
    result = graph.invoke({"messages": [("user", "Pay my gas bill")]}, config)
    while "__interrupt__" in result:
        reply = input(result["__interrupt__"][0].value)
        result = graph.invoke(Command(resume=reply), config)

`model` is any chat model that calls tools. The gate is code, so the model cannot talk its way past.
"""

from typing import Literal

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.tools import tool
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import Command, interrupt

from turntag import Tagger
from turntag.errors import InvalidInputError

SURE_OF_A_YES = 0.8  # docs/accuracy.md#acting-on-a-yes
MOST_UNCLEAR_REPLIES = 3

tagger = Tagger.load("chat")


@tool
def pay(payee: str, dollars: float) -> str:
    """Send money from the user's account."""
    return f"Paid ${dollars} to {payee}."  # Call your payment service here.


class State(MessagesState):
    history: bytes | None
    """turntag's state. It is saved with each checkpoint, so any process can take the reply."""
    preface: str
    unclear_replies: int
    handed_over: bool


def propose(state: State) -> Command[Literal["confirm", "__end__"]]:
    """Each payment gets a confirmation of its own."""
    if not state["messages"][-1].tool_calls:
        return Command(goto=END)
    return Command(goto="confirm", update={"history": None, "preface": "", "unclear_replies": 0})


def confirm(state: State) -> Command[Literal["tools", "agent", "confirm", "hand_over"]]:
    """The question is made from the calls themselves, so the user agrees to what will be done."""
    payments = [call["args"] for call in state["messages"][-1].tool_calls]
    listed = " and ".join(f"${one.get('dollars')} to {one.get('payee')}" for one in payments)
    question = f"{state['preface']}I will pay {listed}. Shall I go ahead?"
    reply = interrupt(question)

    conversation = tagger.conversation(state["history"])
    conversation.add(question, speaker="bot")
    try:
        label = conversation.add(reply, speaker="user")
        act, confidence = label.act, label.confidence
    except InvalidInputError:  # It is blank, or far too long.
        act, confidence = "other", 0

    def ask_again(preface: str, unclear_replies: int) -> Command:
        update = {"preface": preface, "unclear_replies": unclear_replies}
        return Command(goto="confirm", update=update | {"history": conversation.state()})

    match act:
        case "affirm" if confidence >= SURE_OF_A_YES:
            return Command(goto="tools")
        case "deny":
            return Command(goto="agent", update=not_paid(state, f"The user declined: {reply}"))
        case "amend" | "request":
            return Command(goto="agent", update=not_paid(state, f"The user asks instead: {reply}"))
        case "yes_no_question" | "open_question":
            return Command(goto="agent", update=not_paid(state, f"The user asks first: {reply}"))
        case "hold" | "unsure":
            return ask_again("There is no hurry. ", state["unclear_replies"])
    if act in ("handoff", "complaint") or state["unclear_replies"] + 1 >= MOST_UNCLEAR_REPLIES:
        return Command(goto="hand_over", update=not_paid(state, f"The user said: {reply}"))
    return ask_again("I need a clear yes or no. ", state["unclear_replies"] + 1)


def not_paid(state: State, cause: str) -> dict:
    """A model expects an answer to each of its calls."""
    calls, answer = state["messages"][-1].tool_calls, f"Nothing was paid. {cause}"
    return {"messages": [ToolMessage(answer, tool_call_id=call["id"]) for call in calls]}


def hand_over(state: State) -> dict:
    line = AIMessage("I have paid nothing, and am passing you to a colleague.")
    return {"messages": [line], "handed_over": True}


def build_graph(model: BaseChatModel, checkpointer: BaseCheckpointSaver) -> CompiledStateGraph:
    with_tools = model.bind_tools([pay])
    graph = StateGraph(State)
    graph.add_node("agent", lambda state: {"messages": [with_tools.invoke(state["messages"])]})
    graph.add_node("tools", ToolNode([pay]))
    for node in (propose, confirm, hand_over):
        graph.add_node(node)
    graph.add_edge(START, "agent")
    graph.add_edge("agent", "propose")
    graph.add_edge("tools", "agent")
    return graph.compile(checkpointer)
