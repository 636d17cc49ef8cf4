"""Rewrites generated requests, so that none makes the Engine contact or run anything but the fakes."""

import json
import re

CONNECTOR_SETTINGS = {
    "display_name",
    "headers",
    "idle_seconds",
    "protocol",
    "start_timeout_seconds",
    "timeout_seconds",
    "trusted",
}
# These reach only the brain and the fake provider.
HARMLESS_METHODS = r"memory\.\w+|tool\.memory_search|skill\.summarizer"


def confined(value, address, name=None):
    """`value`, a body or a query, with `address` as its only address. `name` is the member that holds it."""
    if isinstance(value, dict):
        if name == "server_config":
            settings = {key: value[key] for key in value if key in CONNECTOR_SETTINGS}
            return confined(settings, address) | {"url": address}
        if "server_name" in value and not isinstance(value.get("server_config"), dict):
            # A name alone could be that of a stock connector.
            value = value | {"server_config": {}}
        if value.get("kind") == "command":
            return {"kind": "command", "ref": ["true"]}
        return {key: confined(member, address, key) for key, member in value.items()}
    if isinstance(value, list):
        return [confined(item, address, name) for item in value]
    if not isinstance(value, str):
        return value
    if name == "method":
        return value if re.fullmatch(HARMLESS_METHODS, value) else "tool.no such tool"
    if name == "model":
        return "fake-model"
    if name == "path":
        return value.replace("..", "_").lstrip("/~")
    return address if "://" in value or name in ("url", "return_url") else value


def confined_body(body, address):
    """The Engine reads a body as JSON whatever its type, so raw bytes may hold a request too."""
    if not isinstance(body, bytes | str):
        return confined(body, address)
    try:
        text = json.dumps(confined(json.loads(body), address))
    except ValueError:
        return body
    return text.encode() if isinstance(body, bytes) else text
