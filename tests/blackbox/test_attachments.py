"""A document in `media` reaches any model as text, and a long one is read by tool."""

import re

import pytest

from blackbox.support.documents import REPORT, attachment, changed, pdf_of, sample
from blackbox.support.engine import KEY
from blackbox.support.erasure import forget_message, texts
from blackbox.support.images import block, data_of
from blackbox.support.memory import brain_bytes
from blackbox.support.replies import bash, call
from fakes.provider import PROVIDERS, Reply
from fakes.web import Page

CLAUDE = pytest.mark.parametrize("fake", ["anthropic"], indirect=True)
LONG_PDF = attachment("a.pdf", REPORT.read_bytes())


def id_in(request):
    return re.search(r"media_\w{16}", request.text)[0]


def read_page(engine, fake, document_id, task_id="task"):
    fake.queue(call("read_attachment", id=document_id, pages="137"), "Read.")
    [result] = engine.turn("Read on.", task_id).completed().results
    return result.get("error", result["output"])


@pytest.mark.parametrize("fake", PROVIDERS, indirect=True)
def test_every_model_gets_the_text_and_the_task_keeps_the_files(engine, fake):
    names = ["libreoffice.xlsx", "libreoffice.docx", "libreoffice.pptx", "libreoffice.pdf"]
    media = [*map(attachment, names), attachment("a.csv", "Stadt;Preis\r\nKöln;1,5".encode("utf-16"))]
    fake.respond = "Seen."
    engine.turn("Look.", media=media).completed()
    engine.turn("Again.").completed()

    first, second = fake.requests
    for text in ["C6: 0.3 (=SUM(C3:C4))", "(b) by cheque.", "Speaker notes: Thank", "A2: Köln | B2: 1,5"]:
        assert text in first.text
    takes_pdf = fake.provider != "openai_compatible"
    assert [sent.data for sent in first.media] == [data_of(media[3])] * takes_pdf
    assert ("--- Page 2 ---\nResults" in first.text) != takes_pdf
    assert "read_attachment" not in first.tool_names
    assert second.blocks[: len(first.blocks)] == first.blocks
    assert engine.task()["messages"][0]["content"][1:] == media


def test_text_may_name_its_charset_and_a_browsers_csv_type_is_understood(engine, fake):
    fake.respond = "Seen."
    media = [
        block("a;Köln".encode("cp1252"), "text/csv; charset=Windows-1252", "document"),
        block(b"x,y", "application/vnd.ms-excel", "document"),
        block(b"# Notes, plain", "text/markdown", "document"),
    ]
    engine.turn("Look.", media=media).completed()
    assert all(text in fake.requests[0].text for text in ["B1: Köln", "B1: y", "\n# Notes, plain\n"])


@CLAUDE
def test_a_pdf_that_one_model_took_is_text_for_the_next(new_engine, fake, catalog):
    (catalog / "models.json").write_text('{"models": {"claude-text-only": {"media": []}}}')
    engine = new_engine(CATALOG_DIR=catalog).start()
    fake.respond = "Seen."
    engine.turn("Look.", media=[attachment("libreoffice.pdf")]).completed()
    engine.turn("Again.", model="claude-text-only").completed()
    assert [len(request.media) for request in fake.requests] == [1, 0]
    assert "--- Page 2 ---\nResults" in fake.requests[1].text


def test_a_document_that_cannot_be_read_is_refused_before_anything_is_stored(engine, fake):
    for document, cause in [
        (attachment("encrypted.pdf"), "encrypted"),
        (attachment("encrypted.xlsx"), "encrypted"),
        (attachment("libreoffice.xls"), "old Office format"),
        (attachment("a.pdf", b"%PDF-1.7"), "broken"),
        (attachment("a.docx", sample("libreoffice.docx")[:999]), "broken"),
        (attachment("a.csv", b"K\xf6ln"), "charset=windows-1252"),
        (attachment("a.bin", b"\x7fELF\0"), "not a PDF"),
    ]:
        media = [attachment("a.csv", b"fine"), document]
        response = engine.http.post("/execute", json={"task_id": "task", "message": "Look.", "media": media})
        assert response.status_code == 422 and cause in response.json()["message"]
        assert response.json()["details"]["field"] == "media[1]"
    assert engine.http.get("/tasks/task").status_code == 404 and fake.requests == []


@CLAUDE
def test_a_long_document_is_read_by_tool_after_a_compaction_a_restart_and_a_fork(new_engine, fake):
    engine = new_engine(LLM_CONTEXT_WINDOW=20_000, MAX_TOKENS=1000, LIGHT_MODEL="light").start()
    fake.respond = "Seen."
    engine.turn("Look.", media=[LONG_PDF]).completed()
    first = fake.requests[0]
    assert first.media == [] and "200 pages" in first.text and "Depot 1137" not in first.text
    assert "Depot 1137" in read_page(engine, fake, id_in(first))

    work = [Reply(f"Step {number}. " * 1500, calls=bash(f"echo {number}").calls) for number in range(8)]
    fake.respond = lambda request: work.pop() if work and request.model != "light" else "Notes."
    assert "summary" in [event["strategy"] for event in engine.turn("Work.").of("compaction_event")]
    assert "Depot 1001" not in fake.requests[-1].text and id_in(first) in fake.requests[-1].text
    engine.http.post("/tasks/task/fork", json={"new_task_id": "copy"}).raise_for_status()
    engine.http.delete("/tasks/task").raise_for_status()
    engine.stop()

    assert "Depot 1137" in read_page(engine.start(), fake, id_in(first), "copy")


def test_a_sub_agent_reads_it_and_another_task_cannot(engine, fake):
    def read_it(request):
        return call("read_attachment", id=id_in(request), query="revenue target")

    fake.queue(call("delegate", task="Find the target."), read_it, "Found.", "Done.")
    engine.turn("Look.", media=[LONG_PDF]).completed()
    assert "--- Page 137 ---" in fake.requests[2].results[0].text

    fake.queue(
        call("delegate", task=f"Search {id_in(fake.requests[0])}."), read_it, "Found.", "Done.", "Seen."
    )
    engine.turn("Once more.").completed()
    assert "--- Page 137 ---" in fake.requests[-2].results[0].text

    engine.turn("Look.", "other", media=[attachment("scan.pdf")]).completed()
    assert read_page(engine, fake, id_in(fake.requests[0]), "other").startswith("not_found")


@pytest.mark.parametrize("way", ["delete", "forget"])
def test_it_goes_with_its_task_or_its_message_and_no_other_does(engine, fake, way):
    fake.respond = "Seen."
    gone, kept = (attachment("a.csv", f"{word},1\n".encode() * 30_000) for word in ["zebrafish", "axolotl"])
    engine.turn("Here is my aquarium list.", media=[gone]).completed()
    engine.turn("Look.", "kept", media=[kept]).completed()
    (engine.workspace / "other.txt").write_text("unrelated")
    reads = [
        call("read_attachment", id=id_in(fake.requests[0]), cells="A9"),
        call("read_file", path="other.txt"),
    ]
    fake.queue(*reads)
    assert "A9: zebrafish" in engine.turn("Read on.").results[0]["output"]
    fake.queue(call("read_attachment", id=id_in(fake.requests[1]), cells="A29999"))
    engine.turn("Read on.", "kept").completed()
    before = engine.task("kept")

    if way == "delete":
        engine.http.delete("/tasks/task").raise_for_status()
    else:
        forget_message(engine, "aquarium")
        assert texts(engine, "task")[-4:] == ["Read on.", "[forgotten]", "unrelated", "Seen."]
        assert [result["output"] for result in engine.replay().finish().results] == [
            "[forgotten]",
            "unrelated",
        ]
    assert engine.task("kept") == before
    fake.queue(call("read_attachment", id=id_in(fake.requests[1]), cells="A30000"))
    assert "A30000: axolotl" in engine.turn("Read on.", "kept").results[0]["output"]
    engine.turn("Hello.").completed()
    assert "zebrafish" not in fake.requests[-1].text
    engine.stop()
    assert b"zebrafish" not in brain_bytes(engine) and data_of(gone)[:64].encode() not in brain_bytes(engine)


@CLAUDE
def test_secrets_in_its_text_are_masked_even_in_a_pdf_that_the_model_would_take(engine, fake):
    (engine.workspace / ".env").write_text("DB_PASSWORD=swordfish-4471\n")
    line = f"Use {KEY} and swordfish-4471 today"
    word = changed("python-docx.docx", ("word/document.xml", "It rose.", line))
    fake.respond = "Seen."
    engine.turn("Look.", media=[attachment("a.pdf", pdf_of(line)), attachment("a.docx", word)]).completed()
    assert len(re.findall(r"Use \[REDACTED:\S+\] and \[REDACTED:\S+\] today", fake.requests[0].text)) == 2
    assert fake.requests[0].media == []


def test_an_answer_can_carry_documents(engine, fake):
    fake.queue(call("ask_user", question="Which one?"), "That one.")
    stream = engine.send("Choose.")
    stream.until("hitl_request")
    documents = [attachment("libreoffice.xlsx"), attachment("encrypted.xlsx")]
    engine.respond("These.", content_blocks=documents).raise_for_status()

    assert "encrypted" in stream.finish().completed().results[0]["output"]
    assert "C6: 0.3" in fake.requests[1].results[0].text


def test_a_fetched_pdf_is_text_for_a_model_that_takes_none(new_engine, fake, site):
    site.pages["/a"] = Page(REPORT.read_bytes(), "application/pdf")
    engine = new_engine(**site.env("brave")).start()
    fake.queue(call("web_fetch", url=site.url("/a")), "Seen.")
    engine.turn("Fetch it.", preapproved=["web_fetch"]).completed()
    assert "Depot 1137" in read_page(engine, fake, id_in(fake.requests[1]))
