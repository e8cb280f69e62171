"""Clients for a turntag server.

`calls` says what to ask and how to read the answer, and `attempts` when to ask again. `route`
writes a call as HTTP, `pools` of `connections` carry it, and `response` gathers what comes back.
`clients` joins these, once blocking and once with asyncio.
"""

from turntag.client.clients import AsyncClient, AsyncConversation, Client, Conversation

__all__ = ["AsyncClient", "AsyncConversation", "Client", "Conversation"]
