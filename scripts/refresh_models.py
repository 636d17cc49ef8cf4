"""Writes catalog/models.json from LiteLLM's model table and scripts/model-families.json.

Usage: refresh_models.py [SOURCE [OUTPUT]]

SOURCE is the address or the path of LiteLLM's model_prices_and_context_window.json. The families file is kept
by hand. It has the default models, the patterns that cover a model before any table lists it, and announced
changes of price.
"""

import json
import re
import sys
import urllib.request
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
SOURCE = "https://raw.githubusercontent.com/BerriAI/litellm/main/model_prices_and_context_window.json"

Entry = dict[str, Any]

# LiteLLM's name for a provider: ours, and the models to take. The table is read at every start, so it leaves
# out those that cannot run an agent.
MAKERS = {
    "anthropic": ("anthropic", r"claude-[a-z]+(-\d{1,2})+"),
    "openai": (
        "openai",
        r"(gpt-\d[\d.o]*|o[34])(-(mini|nano|pro|codex|astra|sol|terra|luna))?|text-embedding-.+",
    ),
    "gemini": (
        "gemini",
        r"gemini-([\d.]+-)?(flash(-lite)?|pro)(-preview|-latest)?|gemini-\d-[a-z]+|gemini-embedding-.+",
    ),
    "deepseek": ("openai_compatible", r"deepseek-(flash|v4-[a-z]+)"),
}
RATES = {
    "input": "input_cost_per_token",
    "output": "output_cost_per_token",
    "cache_read": "cache_read_input_token_cost",
    "cache_write": "cache_creation_input_token_cost",
}
LEVELS = ["none", "minimal", "low", "medium", "high", "xhigh", "max"]


def rates_of(model: Entry, suffix: str = "") -> Entry:
    return {
        ours: round(model[theirs + suffix] * 1e6, 6)
        for ours, theirs in RATES.items()
        if theirs + suffix in model
    }


def prices_of(model: Entry) -> Entry:
    prices = {"output": 0} | rates_of(model) if model["mode"] == "embedding" else rates_of(model)
    for key in model:
        if tier := re.fullmatch(r"input_cost_per_token(_above_(\d+)k_tokens)", key):
            usual = {"output": prices.get("output")}
            prices["long"] = {"above": int(tier[2]) * 1000} | usual | rates_of(model, tier[1])
    return prices


def efforts_of(provider: str, model: Entry) -> list[str]:
    """Empty where the table says nothing, which leaves them to the family."""
    stated = {level: model[key] for level in LEVELS if (key := f"supports_{level}_reasoning_effort") in model}
    if not stated:
        return []
    if provider == "anthropic":
        stated["none"] = not model.get("thinking_always_on", False)
    return [level for level in LEVELS if stated.get(level, level in ("low", "medium", "high"))]


def entry_for(provider: str, name: str, model: Entry) -> Entry:
    entry: Entry = {}
    if model["mode"] != "embedding":
        entry = {
            "context_window": model.get("max_input_tokens"),
            "max_output_tokens": model.get("max_output_tokens"),
        }
        # Gemini 2.5 thinks by a budget, so its levels are our own.
        if not name.startswith("gemini-2"):
            entry["efforts"] = efforts_of(provider, model)
        if provider == "anthropic":
            entry["temperature"] = model.get("supports_sampling_params", True)
    prices = prices_of(model)
    if "input" in prices and "output" in prices:
        entry["prices"] = prices
    return {member: value for member, value in entry.items() if value not in (None, [])}


def canonical_models(table: dict[str, Entry]) -> dict[str, Entry]:
    models = {}
    for key, model in table.items():
        provider, wanted = MAKERS.get(model.get("litellm_provider", ""), ("", ""))
        name = key.rpartition("/")[2]
        if (
            provider
            and re.fullmatch(wanted, name)
            and model.get("mode") in ("chat", "responses", "embedding")
        ):
            models[f"{provider}:{name}"] = entry_for(provider, name, model)
    return dict(sorted(models.items()))


def cloud_id(key: str, model: Entry) -> tuple[str, str, str] | None:
    """Our key for a cloud's model, the pattern for its region, and our key for the maker's own."""
    host = model.get("litellm_provider", "")
    if host.startswith("bedrock") and (
        found := re.fullmatch(r"(?:bedrock_mantle/)?(([a-z-]+\.)?anthropic\.)(.+)", key)
    ):
        name = re.sub(r"(-\d{8})?(-v\d(:\d)?)?$", "", found[3])
        return f"bedrock:{found[1]}{found[3]}", f"bedrock:{found[1]}*", f"anthropic:{name}"
    if found := re.fullmatch(r"(vertex_ai|azure_ai|azure)/((claude|gemini|gpt)-[^/@]+)", key):
        cloud = found[1].removesuffix("_ai")
        maker = {"claude": "anthropic", "gemini": "gemini", "gpt": "openai"}[found[3]]
        return f"{cloud}:{found[2]}", "", f"{maker}:{found[2]}"
    return None


def cloud_surcharges(table: dict[str, Entry], makers: dict[str, Entry]) -> dict[str, Entry]:
    """A cloud's id takes everything from the maker's entry, so only another price needs an entry."""
    regions: dict[str, dict[str, float]] = defaultdict(dict)
    for key, model in table.items():
        if (ids := cloud_id(key, model)) and (price := rates_of(model).get("input")):
            own, region, maker = ids
            if makers_price := makers.get(maker, {}).get("prices", {}).get("input"):
                # Bedrock's two hosts may differ in price, and a cap must not count too little.
                regions[region][own] = max(round(price / makers_price, 3), regions[region].get(own, 0))
    entries = {}
    for region, factors in regions.items():
        usual = Counter(factors.values()).most_common(1)[0][0] if region else 1
        if usual != 1:
            entries[region] = {"price_factor": usual}
        entries |= {own: {"price_factor": factor} for own, factor in factors.items() if factor != usual}
    return dict(sorted(entries.items()))


def build(table: dict[str, Entry], families: Entry) -> Entry:
    makers = canonical_models(table)
    surcharges = cloud_surcharges(table, makers)
    for key, change in families["price_changes"].items():
        # Once the source has the new price, there is no change to announce.
        if key in makers and makers[key]["prices"]["input"] != change["input"]:
            makers[key]["prices"] = [makers[key]["prices"], change]
    for provider, name in families["defaults"].items():
        if provider in MAKERS and f"{provider}:{name}" not in makers:
            sys.exit(f"The source does not list {name}, the default model of {provider}.")
    return {"defaults": families["defaults"], "models": families["models"] | makers | surcharges}


def one_line_each(members: Entry) -> str:
    return ",\n".join(f"    {json.dumps(key)}: {json.dumps(value)}" for key, value in members.items())


def main(source: str = SOURCE, output: str = str(ROOT / "catalog/models.json")) -> None:
    with urllib.request.urlopen(source if "://" in source else Path(source).resolve().as_uri()) as response:
        table = json.load(response)
    result = build(table, json.loads((ROOT / "scripts/model-families.json").read_text()))
    sections = ",\n".join(
        f'  "{name}": {{\n{one_line_each(members)}\n  }}' for name, members in result.items()
    )
    Path(output).write_text(f"{{\n{sections}\n}}\n")
    print(f"{output} has {len(result['models'])} entries.")


if __name__ == "__main__":
    main(*sys.argv[1:])
