"""The built-in encoder against Hugging Face's tokenizer, and against vectors from sentence-transformers."""

import base64
import json
import math
import random
import struct

import pytest
from tokenizers import Tokenizer

from blackbox.support.encoder import encode, encoder_env
from blackbox.support.engine import REPOSITORY, Engine

TEXTS = json.loads((REPOSITORY / "tests/encoder/texts.json").read_text())
# bench/encoder/reference.py writes this.
REFERENCE = json.loads((REPOSITORY / "tests/encoder/reference.json").read_text())


@pytest.fixture
def encoder(tmp_path, encoder_dir):
    return Engine(tmp_path, **encoder_env(encoder_dir))


def unpacked(text):
    return struct.unpack("<384e", base64.b64decode(text))


def cosine(left, right):
    return sum(a * b for a, b in zip(left, right, strict=True)) / math.hypot(*left) / math.hypot(*right)


def total(vectors):
    return [sum(numbers) for numbers in zip(*vectors, strict=True)]


@pytest.mark.parametrize("instructions", ["avx512", "avx2", "baseline"])
def test_vectors_agree_with_the_reference(encoder, instructions):
    options = ["--instructions", instructions]
    if (
        instructions != "baseline"
        and "this CPU has" in encoder.cli("memory", "encode", *options, input="").stderr
    ):
        pytest.skip(f"this CPU lacks {instructions}")
    answers = dict(zip(TEXTS, encode(encoder, TEXTS.values(), *options), strict=True))

    cosines = {
        name: cosine(answers[name]["windows"][0], unpacked(REFERENCE["vectors"][name])) for name in TEXTS
    }
    assert {name: value for name, value in cosines.items() if not value >= 0.999} == {}
    assert all(math.hypot(*answer["vector"]) == pytest.approx(1, abs=1e-4) for answer in answers.values())
    assert answers["Thai"]["vector"] == answers["Thai"]["windows"][0]


def test_a_long_text_is_read_to_its_end(encoder):
    [answer] = encode(encoder, [TEXTS["long"]], "--words")

    first, second = unpacked(REFERENCE["vectors"]["long"]), unpacked(REFERENCE["second window of long"])
    assert cosine(answer["windows"][1], second) >= 0.999
    second_size = len(answer["tokens"]) - 126 + 2
    mean = [128 * a + second_size * b for a, b in zip(first, second, strict=True)]
    assert cosine(answer["vector"], mean) >= 0.999
    assert answer["words"][-1]["text"] == "winter"


def test_a_words_vector_is_the_mean_of_its_tokens(encoder, encoder_snapshot):
    text = TEXTS["English"]
    [answer] = encode(encoder, [text], "--words")

    tokenizer = Tokenizer.from_file(str(encoder_snapshot / "tokenizer.json"))
    offsets = tokenizer.encode(text, add_special_tokens=False).offsets
    tokens = list(zip(offsets, map(unpacked, REFERENCE["tokens of English"]), strict=True))
    assert len(answer["words"]) == 13
    for word in answer["words"]:
        states = [state for (begin, end), state in tokens if begin < word["end"] and end > word["begin"]]
        assert cosine(word["vector"], total(states)) >= 0.999, word["text"]


def test_words_are_runs_of_letters_where_they_stand_in_the_text(encoder):
    cases = {
        "  I'm (really) unvegetarianly happy 👍🏽❤️!": ["I", "m", "really", "unvegetarianly", "happy"],
        "Cafe\u0301\r\nＦｕｌｌ ﬁne ½": ["Cafe\u0301", "Ｆｕｌｌ", "ﬁne", "½"],
        "मुझे क्रिकेट पसंद है।": ["मुझे", "क्रिकेट", "पसंद", "है"],
        "김치찌개는 피하고": ["김치찌개는", "피하고"],
        "上海iPhone酒店。": ["上海", "iPhone", "酒店"],
        "?! …": [],
    }
    for (text, expected), answer in zip(cases.items(), encode(encoder, cases, "--words"), strict=True):
        assert [text.encode()[word["begin"] : word["end"]].decode() for word in answer["words"]] == expected


def random_text(rng):
    blocks = [
        (0, 0xFF),
        (0x300, 0x36F),
        (0x2000, 0x27FF),
        (0x3000, 0x33FF),
        (0xFE00, 0xFFFF),
        (0x1F1E6, 0x1FAFF),
    ]
    parts = []
    for _ in range(rng.randrange(1, 6)):
        sample = rng.choice(list(TEXTS.values()))
        start = rng.randrange(len(sample) + 1)
        low, high = rng.choice([*blocks, (0x100, 0xD7FF)])
        parts += [sample[start : start + rng.randrange(12)], chr(rng.randint(low, high))]
    return "".join(parts)


def test_tokens_are_those_of_the_reference(encoder, encoder_snapshot, pytestconfig):
    rng = random.Random(pytestconfig.getoption("seed"))
    texts = [*TEXTS.values(), "x" * 2000, *(" ".join(random_text(rng) for _ in range(10)) for _ in range(30))]
    tokenizer = Tokenizer.from_file(str(encoder_snapshot / "tokenizer.json"))
    tokenizer.no_truncation()

    for text, answer in zip(texts, encode(encoder, texts), strict=True):
        assert answer["tokens"] == tokenizer.encode(text, add_special_tokens=False).ids, text


def test_bad_input_is_named(encoder):
    assert "line 2 is not a JSON string" in encoder.cli("memory", "encode", input='"one"\ntwo\n').stderr
    assert "baseline" in encoder.cli("memory", "encode", "--instructions", "mmx", input="").stderr
    assert "engine memory setup" in encoder.cli("memory", "encode", "--model-dir", "nowhere", input="").stderr
