"""Which memories a message brings, and how many."""

import gzip
import json
import sqlite3
from contextlib import closing

import pytest

from blackbox.support import memory
from blackbox.support.engine import REPOSITORY, wait_for
from blackbox.support.recall import recalled, say
from blackbox.support.release import RELEASES, RETIRED_KEY, SETTINGS

FILLER = "The minutes of the last meeting were read out and then approved. "


def tell(engine, *contents, **fields):
    memory.post(engine, "episodes", [{"content": content, **fields} for content in contents])


def texts(request):
    return [item["text"] for item in recalled(request)]


def test_a_subject_fills_the_budget_once(engine, fake):
    tell(engine, *(f"On day {day} the heron stood in the pond, and caught {day} fish." for day in range(90)))

    first = say(engine, fake, "What about the heron?", "one")
    assert 7600 < len(first.messages[-1].texts[-1]) <= 2000 * 4
    assert texts(say(engine, fake, "Really, the heron?", "one")) == []


def test_small_talk_brings_nothing(engine, fake):
    chatter = [
        "Thanks, that was really helpful!",
        "ok",
        "Hi, how are you?",
        "Merci beaucoup !",
        "好的，谢谢",
        "👍",
    ]
    tell(engine, *chatter, "I work at the observatory.")
    for number, message in enumerate(chatter):
        assert texts(say(engine, fake, message.upper(), f"chat-{number}")) == [], message
    assert "I work at the observatory." in texts(say(engine, fake, "Hi, where do I work?", "asked"))


def test_a_follow_up_takes_its_subject_from_the_last_reply(engine, fake):
    tell(engine, "The Blue Heron gave me food poisoning.", "The boiler was serviced.")
    for number, (message, expected) in enumerate(
        [
            ("Have I been there?", ["The Blue Heron gave me food poisoning."]),
            ("Thanks!", []),
            ("Write a long poem about autumn rain falling on slate roofs", []),
        ]
    ):
        say(engine, fake, "Hello", f"task-{number}", "Try the Blue Heron.", memory={"store": False})
        assert texts(say(engine, fake, message, f"task-{number}")) == expected, message


@pytest.mark.parametrize("order", [["user", "assistant"], ["assistant", "user"]])
def test_i_and_my_mean_the_user(engine, order):
    for speaker in order:
        tell(engine, "The bicycle is green. Das Fahrrad ist grün.", speaker=speaker)
    for query in ["What colour is my bicycle?", "Welche Farbe hat mein Fahrrad?"]:
        assert memory.search(engine, "episodes", query)[0]["speaker"] == "user"
    assert memory.search(engine, "episodes", "What colour is the bicycle?")[0]["speaker"] == order[-1]


def test_a_message_with_the_word_comes_before_its_longer_neighbours(engine):
    tell(engine, f"I see. {FILLER * 4}", "A cello?", f"I agree. {FILLER * 4}", task_id="music")
    assert memory.contents(engine, "episodes", "cello")[0] == "A cello?"


def test_a_long_message_shows_the_passage_that_matched(new_engine, fake, embedder):
    engine = new_engine(**embedder.env()).start()
    aside = "\n\n" + "A collie, a collie! " * 10 + "\n\n"
    tell(engine, f"{FILLER * 200}{aside}{FILLER * 100}Żaneta bought the theodolite. {FILLER * 100}")
    memory.await_vectors(engine)
    for query, expected in [("puppy", "collie"), ("What did ZANETA buy?", "theodolite")]:
        [shown] = texts(say(engine, fake, query, expected, memory={"store": False}))
        assert expected in shown
        assert len(shown.encode()) < 1100


def test_another_scope_changes_no_result(new_engine, embedder):
    engine = new_engine(**embedder.env()).start()
    tell(engine, "A collie barks.", "An espresso is short.", task_id="shared")
    tell(engine, "My collie sleeps.", scope="mine", task_id="shared")
    memory.await_vectors(engine)

    def results():
        searches = [(query, scope) for query in ["collie", "puppy"] for scope in [{}, {"scope": "mine"}]]
        return [memory.contents(engine, "episodes", query, limit=3, **scope) for query, scope in searches]

    before = results()
    assert [len(hits) for hits in before] == [2, 3, 2, 3]
    tell(engine, *(f"collie puppy {number}" for number in range(600)), scope="theirs", task_id="shared")
    memory.await_vectors(engine)
    assert results() == before


def test_a_released_brain_has_only_its_long_messages_embedded_again(new_engine, embedder):
    engine = new_engine(**embedder.env(), **SETTINGS, ENGINE_API_KEY=RETIRED_KEY)
    engine.data.mkdir()
    file = engine.data / "brain.sqlite"
    file.write_bytes(gzip.decompress((RELEASES / "0.1.0/brain.sqlite.gz").read_bytes()))
    with closing(sqlite3.connect(file)) as brain, brain:
        longer = f" {FILLER * 150}\n\n{'An espresso. ' * 20}"
        assert brain.execute(
            "UPDATE memory_items SET text = text || ? WHERE text = 'Noted.'", [longer]
        ).rowcount

    embedder.answering.clear()
    engine.start()
    wait_for(lambda: embedder.requests)
    assert memory.contents(engine, "episodes", "collie", mode="keyword") == ["a collie"]
    embedder.answering.set()
    memory.await_vectors(engine)

    sent = json.dumps([request["body"] for request in embedder.requests])
    assert "espresso" in sent
    assert "collie" not in sent
    assert memory.contents(engine, "episodes", "coffee")[0].startswith("Noted.")
    assert memory.contents(engine, "episodes", "puppy")[0] == "a collie"


def test_a_score_is_its_signals_times_the_weights(new_engine, tmp_path):
    weights = json.loads((REPOSITORY / "data/ranking.json").read_text())
    weights["keywords"]["score"] = {"keywords": 2, "question": 30}
    (tmp_path / "weights.json").write_text(json.dumps(weights))
    engine = new_engine(MEMORY_RANKING_FILE=tmp_path / "weights.json").start()
    tell(engine, "Is the cello in the hall?", "The cello")

    asking, stating = memory.search(engine, "episodes", "cello", explain=True)
    assert asking["score"] == pytest.approx(2 * asking["signals"]["keywords"] + 30, abs=1e-3)
    assert stating["score"] == pytest.approx(2 * stating["signals"]["keywords"], abs=1e-3)
    assert "signals" not in memory.search(engine, "episodes", "cello")[0]


@pytest.mark.parametrize(
    ("content", "cause"),
    [("{}", "`keywords.score`"), ('{"keywords": {"score": {"luck": 1}}}', "`keywords.score.luck`")],
)
def test_a_file_without_weights_is_refused(new_engine, tmp_path, content, cause):
    (tmp_path / "weights.json").write_text(content)
    result = new_engine(MEMORY_RANKING_FILE=tmp_path / "weights.json").cli("serve")
    assert result.returncode == 1
    assert f"MEMORY_RANKING_FILE: {cause}" in result.stderr
