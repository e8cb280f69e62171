"""The HTTP and WebSocket interface. docs/api.md describes it.

A request passes `gate` and then one of the `routes`, which hands its work to `turntag.serving`.
Under `turntag serve`, `server.fast_post` takes the same steps for a plain POST, without ASGI.
"""
