"""The client's logic. `sdk/generate.py` makes `_sync` from it by removing `async` and `await`."""
