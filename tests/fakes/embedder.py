"""A loopback server for OpenAI's and Gemini's embedding protocols. Words of one topic get one direction."""

import json
import random
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "key-of-the-fake-embedder"
TOPICS = {"puppy": "dog", "collie": "dog", "espresso": "coffee"}


class FakeEmbedder:
    def __init__(self, width=48):
        self.width = width
        self.status = 200
        self.tokens_each = 10
        self.answering = threading.Event()
        self.answering.set()
        self.requests = []
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.server.fake = self
        self.url = f"http://127.0.0.1:{self.server.server_port}"

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=(0.01,)).start()
        return self

    def __exit__(self, *_):
        self.answering.set()
        self.server.shutdown()
        self.server.server_close()

    def env(self, provider="openai_compatible", model="fake-embedder"):
        return {
            "EMBEDDING_PROVIDER": provider,
            "EMBEDDING_MODEL": model,
            "EMBEDDING_BASE_URL": self.url if provider == "gemini" else self.url + "/v1",
            "EMBEDDING_API_KEY": KEY,
            "EMBEDDING_DEADLINE_MS": 60_000,
        }

    def vector(self, text, width):
        words = [random.Random(TOPICS.get(word, word)) for word in re.findall(r"\w+", text.lower())]
        return [sum(word.gauss(0, 1) for word in words) for _ in range(width or self.width)]

    def answer(self, path, headers, body):
        self.requests.append({"path": path, "headers": headers, "body": body})
        self.answering.wait()
        if self.status != 200:
            return self.status, {"error": {"message": "out of order"}}
        if path == "/v1/embeddings":
            data = [
                {
                    "object": "embedding",
                    "index": index,
                    "embedding": self.vector(text, body.get("dimensions")),
                }
                for index, text in enumerate(body["input"])
            ]
            tokens = self.tokens_each * len(data)
            return 200, {"object": "list", "data": data[::-1], "usage": {"prompt_tokens": tokens}}
        assert headers["x-goog-api-key"] == KEY
        assert all(path == f"/v1beta/{one['model']}:batchEmbedContents" for one in body["requests"])
        texts = [
            (one["content"]["parts"][0]["text"], one.get("outputDimensionality")) for one in body["requests"]
        ]
        return 200, {"embeddings": [{"values": self.vector(*text)} for text in texts]}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status, body = self.server.fake.answer(self.path, self.headers, request)
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass
