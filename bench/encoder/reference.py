"""The model as its makers run it: sentence-transformers on PyTorch, and an export of that for ONNX Runtime.

`python3 -m bench.encoder.reference` rewrites tests/encoder/reference.json, with which the tests compare.
"""

import base64
import json
from pathlib import Path

import numpy as np
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from sentence_transformers import SentenceTransformer

MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
SAMPLES = Path(__file__).resolve().parents[2] / "tests/encoder"


def load_model() -> SentenceTransformer:
    # ONNX Runtime recognises plain attention, and can fuse it.
    options = {"attn_implementation": "eager"}
    return SentenceTransformer(MODEL, revision=REVISION, device="cpu", model_kwargs=options)


def sample_texts() -> dict[str, str]:
    texts: dict[str, str] = json.loads((SAMPLES / "texts.json").read_text())
    return texts


def export_for_onnx_runtime(model: SentenceTransformer, folder: Path) -> dict[str, Path]:
    """The model with its own weights, and with 8-bit weights and activations."""
    files = {"float": folder / "float.onnx", "8-bit": folder / "8-bit.onnx"}
    network = model[0].auto_model
    torch.onnx.export(
        network,
        (torch.tensor([[0, 35378, 2]]),),
        files["float"],
        input_names=["tokens"],
        output_names=["states"],
        dynamic_axes={"tokens": {1: "count"}, "states": {1: "count"}},
        opset_version=17,
        dynamo=False,
    )
    quantize_dynamic(files["float"], files["8-bit"], per_channel=True, weight_type=QuantType.QInt8)
    return files


def packed(vector: torch.Tensor) -> str:
    """Half-precision floats, in base64."""
    return base64.b64encode(np.asarray(vector, dtype="<f2").tobytes()).decode()


def main() -> None:
    model = load_model()
    texts = sample_texts()
    long_tokens = model.tokenizer(texts["long"], add_special_tokens=False)["input_ids"]
    with torch.no_grad():
        second_window = model[0].auto_model(torch.tensor([[0, *long_tokens[126:], 2]]))[0][0]
    reference = {
        "vectors": {name: packed(model.encode(text)) for name, text in texts.items()},
        "second window of long": packed(second_window.mean(dim=0)),
        "tokens of English": [
            packed(state) for state in model.encode(texts["English"], output_value="token_embeddings")[1:-1]
        ],
    }
    (SAMPLES / "reference.json").write_text(json.dumps(reference, indent=1) + "\n")


if __name__ == "__main__":
    main()
