"""The built-in encoder's files, and `engine memory encode`."""

import json

from blackbox.support.engine import Engine

MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
SOURCES = ["tokenizer.json", "model.safetensors"]
MODEL_FILE = "paraphrase-multilingual-MiniLM-L12-v2.v1.bin"


def encoder_env(folder):
    """Settings under which the encoder is the embedder, with time to answer on a busy machine."""
    return {"EMBEDDING_PROVIDER": None, "EMBEDDING_MODEL_DIR": folder, "EMBEDDING_DEADLINE_MS": 60_000}


def encode(engine: Engine, texts, *options):
    run = engine.cli("memory", "encode", *options, input="".join(json.dumps(text) + "\n" for text in texts))
    assert run.returncode == 0, run.stderr
    return [json.loads(line) for line in run.stdout.split("\n")[:-1]]


def flip_byte(path, offset):
    with path.open("r+b") as file:
        file.seek(offset)
        [byte] = file.read(1)
        file.seek(offset)
        file.write(bytes([byte ^ 1]))
