"""Each module of src/ includes only from the rows below its own."""

import re
from collections import defaultdict

from blackbox.support.engine import REPOSITORY

ROWS = [
    ["base"],
    ["types"],
    ["brain", "net", "security"],
    ["encoder", "journal", "llm", "sandbox", "observability"],
    ["documents"],
    ["permissions", "memory", "catalog", "workspace", "vault"],
    ["tools"],
    ["builtins", "connectors", "skills"],
    ["agent"],
    ["rewind", "learning", "images", "instructions", "withholding", "hooks", "outcomes"],
    ["attachments"],
    ["recall"],
    ["planning", "service"],
    ["server", "replay"],
    ["app"],
    ["cli"],
]
# A folder that is not listed is an extension, like rewind.
ROW_OF = defaultdict(lambda: ROW_OF["rewind"])
ROW_OF |= {module: number for number, row in enumerate(ROWS) for module in row}


def test_modules_include_only_from_lower_rows():
    source = REPOSITORY / "src"
    includes = [
        (file.relative_to(source), included)
        for file in source.rglob("*.[ch]pp")
        for included in re.findall(r'^#include "(\w+)/', file.read_text(), re.MULTILINE)
    ]
    assert includes
    upward = [
        f"{file} includes {included}/"
        for file, included in includes
        if included != file.parts[0] and ROW_OF[included] >= ROW_OF[file.parts[0]]
    ]
    assert upward == []
