import subprocess
from contextlib import contextmanager
from pathlib import Path

PATIENCE_SECONDS = 10


@contextmanager
def node_client(program):
    """Runs a program of this folder that reads one order from each line, and answers with one line."""
    command = ["node", Path(__file__).parent / program]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as node:
        try:
            yield node
            # The end of its input lets it close what it has started.
            node.stdin.close()
            node.wait(PATIENCE_SECONDS)
        finally:
            node.kill()
