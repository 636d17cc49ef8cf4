import os
from pathlib import Path

from blackbox.support.engine import REPOSITORY

PEERS = Path(os.environ.get("MCP_PEERS", REPOSITORY / "build/mcp-peers"))
PACKAGES = PEERS / "node_modules"
