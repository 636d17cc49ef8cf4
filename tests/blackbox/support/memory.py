"""The /memory routes, as tests use them."""

from blackbox.support.engine import wait_for


def post(engine, path, body):
    return engine.http.post(f"/memory/{path}", json=body).raise_for_status().json()


def search(engine, store, query, **fields):
    return post(engine, f"{store}/search", {"query": query, **fields})


def contents(engine, store, query, **fields):
    return [hit["content"] for hit in search(engine, store, query, **fields)]


def export(engine):
    bundle = engine.http.get("/memory/export").raise_for_status().json()
    del bundle["exported_at"]
    return bundle


def embedding_status(engine):
    return engine.http.get("/memory/status").json()["embedding"]


def await_vectors(engine):
    wait_for(lambda: embedding_status(engine)["pending"] == 0)


def brain_bytes(engine):
    return b"".join(file.read_bytes() for file in engine.data.glob("brain.sqlite*"))


def listed(engine, store, **filters):
    """Every item, over as many pages as it takes."""
    items, cursor = [], {}
    while True:
        page = engine.http.get(f"/memory/{store}", params=filters | cursor).raise_for_status().json()
        items += page["items"]
        if page["next_cursor"] is None:
            return items
        cursor = {"cursor": page["next_cursor"]}


def learn(engine):
    return engine.http.post("/admin/learning/run").raise_for_status().json()
