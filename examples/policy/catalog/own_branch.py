"""Blocks every push but the one to the task's own branch."""

import json
import sys

event = json.load(sys.stdin)
allowed = f"git push origin HEAD:refs/heads/agent/{event['session_id']}"
if event["tool_input"]["command"].strip() != allowed:
    print(f"Push only with this command, on a line of its own: {allowed}", file=sys.stderr)
    sys.exit(2)
