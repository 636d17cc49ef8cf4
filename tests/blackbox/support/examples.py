import os
import sys
from pathlib import Path

from blackbox.support.engine import KEY, REPOSITORY
from blackbox.support.replies import call
from blackbox.support.sdks import PYTHON_SDK

EXAMPLES = REPOSITORY / "examples"
REFUND = {"order": "1042", "cents": 2400}
SUPPORT_CALLS = [call("find_order", order="1042"), call("refund_order", **REFUND)]


def client_environment(engine):
    return {
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        "HOME": str(Path.home()),
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTHONPATH": str(PYTHON_SDK),
        "ENGINE_URL": engine.url,
        "ENGINE_API_KEY": KEY,
    }
