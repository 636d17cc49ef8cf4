"""Compares the built-in encoder with sentence-transformers for its vectors, and with ONNX Runtime for speed.

It needs the packages in requirements.txt, and an encoder that `engine memory setup` has put in place.
"""

import argparse
import json
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from bench.encoder.reference import export_for_onnx_runtime, load_model, sample_texts

QUERY = "Can you suggest a good steakhouse for Friday night?"
ROUNDS = 30

# Gives a text's vector, and the seconds that it took.
Contender = Callable[[str], tuple[list[float], float]]


def engine_contender(binary: str, instructions: str) -> Contender | None:
    command = [binary, "memory", "encode", "--instructions", instructions]
    trial = subprocess.run(command, input="", capture_output=True, text=True, check=False)
    if "this CPU has" in trial.stderr:
        return None
    if trial.returncode != 0:
        raise SystemExit(trial.stderr)
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def encode(text: str) -> tuple[list[float], float]:
        assert process.stdin and process.stdout
        print(json.dumps(text), file=process.stdin, flush=True)
        answer = json.loads(process.stdout.readline())
        return answer["windows"][0], answer["seconds"]

    return encode


def onnx_contender(file: Path, tokenizer: Any, threads: int) -> Contender:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Its threads would otherwise spin while the next contender is timed.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    session = onnxruntime.InferenceSession(file, options)

    def encode(text: str) -> tuple[list[float], float]:
        # Unlike the Engine, it is not charged for tokenizing or pooling.
        tokens = np.array([tokenizer(text, truncation=True, max_length=128)["input_ids"]])
        began = time.perf_counter()
        [states] = session.run(["states"], {"tokens": tokens})
        seconds = time.perf_counter() - began
        return states[0].mean(axis=0).tolist(), seconds

    return encode


def cosine(left: Any, right: Any) -> float:
    return float(np.dot(left, right) / np.linalg.norm(left) / np.linalg.norm(right))


def best_milliseconds(contenders: dict[str, Contender], text: str) -> dict[str, float]:
    """They take turns, so that all meet the same noise. A turn is two calls, so that one has warm caches."""
    seconds: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(ROUNDS):
        for name, encode in contenders.items():
            seconds[name] += [encode(text)[1], encode(text)[1]]
    return {name: 1000 * min(times) for name, times in seconds.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", default="build/release/bin/engine")
    binary = parser.parse_args().binary

    model = load_model()
    texts = list(sample_texts().values())
    expected = [model.encode(text) for text in texts]
    contenders = {
        f"Engine, {instructions}": contender
        for instructions in ["avx512", "avx2", "baseline"]
        if (contender := engine_contender(binary, instructions))
    }
    with tempfile.TemporaryDirectory() as folder:
        for weights, file in export_for_onnx_runtime(model, Path(folder)).items():
            for threads in [1, 2]:
                name = f"ONNX Runtime, {weights}, threads: {threads}"
                contenders[name] = onnx_contender(file, model.tokenizer, threads)

    timed = [QUERY, model.tokenizer.decode(model.tokenizer(texts[-1])["input_ids"][1:63])]
    times = [best_milliseconds(contenders, text) for text in timed]
    sizes = [len(model.tokenizer(text)["input_ids"]) for text in timed]
    print(f"| | Lowest cosine | {sizes[0]} tokens, ms | {sizes[1]} tokens, ms |\n|---|--:|--:|--:|")
    for name, encode in contenders.items():
        lowest = min(cosine(encode(text)[0], vector) for text, vector in zip(texts, expected, strict=True))
        print(f"| {name} | {lowest:.4f} | {times[0][name]:.1f} | {times[1][name]:.1f} |")


if __name__ == "__main__":
    main()
