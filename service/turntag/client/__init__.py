"""Clients for a turntag server.

`calls` says what to ask and how to read the answer, and `attempts` when to ask again. `clients`
only sends and sleeps, once blocking and once with asyncio.
"""

from turntag.client.clients import AsyncClient, AsyncConversation, Client, Conversation

__all__ = ["AsyncClient", "AsyncConversation", "Client", "Conversation"]
