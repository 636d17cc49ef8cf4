"""Made-up secrets. They are put together at run time, so that no scanner takes these files for a leak."""

import base64
import json
import string

ALPHANUMERIC = string.ascii_letters + string.digits
URL_SAFE = ALPHANUMERIC + "-_"
CAPITALS = string.ascii_uppercase + "234567"
HEX = "0123456789abcdef"

# Each key is its parts in order: text as it stands, or an alphabet and a length.
KEY_FORMATS = [
    ["sk-ant-api03-", (URL_SAFE, 93), "AA"],
    ["sk-or-v1-", (HEX, 64)],
    ["sk-proj-", (URL_SAFE, 156)],
    ["sk-svcacct-", (URL_SAFE, 156)],
    ["sk-", (ALPHANUMERIC, 48)],
    ["sk-", (HEX, 32)],
    ["AIza", (URL_SAFE, 35)],
    ["GOCSPX-", (URL_SAFE, 28)],
    ["ya29.", (URL_SAFE, 160)],
    ["AKIA", (CAPITALS, 16)],
    ["ASIA", (CAPITALS, 16)],
    ["ghp_", (ALPHANUMERIC, 36)],
    ["ghs_", (ALPHANUMERIC, 36)],
    ["github_pat_", (ALPHANUMERIC, 22), "_", (ALPHANUMERIC, 59)],
    ["glpat-", (URL_SAFE, 20)],
    ["xoxb-", (string.digits, 12), "-", (string.digits, 13), "-", (ALPHANUMERIC, 24)],
    ["hooks.slack.com/services/T", (CAPITALS, 10), "/B", (CAPITALS, 10), "/", (ALPHANUMERIC, 24)],
    ["sk_live_", (ALPHANUMERIC, 24)],
    ["rk_live_", (ALPHANUMERIC, 99)],
    ["whsec_", (ALPHANUMERIC, 32)],
    ["npm_", (ALPHANUMERIC, 36)],
    ["pypi-AgEIcHlwaS5vcmc", (URL_SAFE, 140)],
    ["hf_", (string.ascii_letters, 34)],
    ["gsk_", (ALPHANUMERIC, 52)],
    ["xai-", (ALPHANUMERIC, 80)],
    ["tvly-", (ALPHANUMERIC, 32)],
    ["SG.", (URL_SAFE, 22), ".", (URL_SAFE, 43)],
    ["dop_v1_", (HEX, 64)],
    ["shpat_", (HEX, 32)],
    ["AGE-SECRET-KEY-1", (CAPITALS, 58)],
]


def some(random, alphabet, length):
    return "".join(random.choices(alphabet, k=length))


def jwt(random):
    parts = [{"alg": "HS256", "typ": "JWT"}, {"sub": some(random, HEX, 8)}]
    encoded = [base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") for part in parts]
    return ".".join([*encoded, some(random, URL_SAFE, 43)])


def private_key(random):
    body = base64.encodebytes(random.randbytes(300)).decode()
    return "-----{} PRIVATE KEY-----\n{}-----{} PRIVATE KEY-----".format("BEGIN", body, "END")


def makers_keys(random):
    """One key in each format."""
    keys = [
        "".join(part if isinstance(part, str) else some(random, *part) for part in parts)
        for parts in KEY_FORMATS
    ]
    return [*keys, jwt(random), private_key(random)]


def secret_like_text(random):
    """Keys, named secrets, look-alikes, and characters that a normaliser would change."""
    value = some(random, ALPHANUMERIC, random.randint(8, 40))
    pieces = [
        *random.sample(makers_keys(random), 3),
        f"password={value}",
        f'DB_PASSWORD="{value} and more"',
        f"https://meet.example/j/1?pwd={value}",
        f"postgres://app:{value}@db:5432/shop",
        f"Authorization: Bearer {value}7",
        f"api_key: {value}",
        f"sk-{value}.json",
        "ｐａｓｓｗｏｒｄ＝ﬁ\u200b\u00ad\u200e",
        "\\n \" ' \t",
    ]
    return "".join(piece + random.choice([" ", "\n", ""]) for piece in random.sample(pieces, 5))
