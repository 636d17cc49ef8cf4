"""How often keyword search puts a message first when the query has its subject in another form.

All the messages, in all their languages, are in one brain.
"""

import argparse
import json
from collections import Counter
from pathlib import Path

from bench.runtime.served import Served

HERE = Path(__file__).resolve().parent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--engine", type=Path, default=HERE.parents[1] / "build/release/bin/engine")
    lines = (HERE / "cases/inflections.tsv").read_text(encoding="utf-8").splitlines()
    cases = [line.split("\t") for line in lines if not line.startswith("#")]
    found: Counter[str] = Counter()
    with Served(parser.parse_args().engine.resolve(), LLM_PROVIDER="scripted") as engine:
        engine.request("POST", "/memory/episodes", [{"content": message} for _, message, _ in cases]).read()
        for language, message, query in cases:
            search = {"query": query, "mode": "keyword", "limit": 1}
            hits = json.load(engine.request("POST", "/memory/episodes/search", search))
            if hits and hits[0]["content"] == message:
                found[language] += 1
            else:
                print(f"missed: {query} -> {message}")
    asked = Counter(language for language, _, _ in cases)
    print(", ".join(f"{language} {found[language]}/{count}" for language, count in asked.items()))
    print(f"{found.total()} of {asked.total()} in {len(asked)} languages")


if __name__ == "__main__":
    main()
