"""The HTTP and WebSocket interface. docs/api.md describes it.

An utterance passes `gate`, then its route in `conversations` or `streams`, then `live`.
"""
