"""The HTTP and WebSocket interface. docs/api.md describes it.

A request passes `gate` and then its route, except that `direct` takes a plain POST of an utterance
straight off the socket. Either way, `live` labels the utterance.
"""
