"""Images of any size and number reach a model, and none jams a task."""

import base64
import re
import struct
import subprocess

import pytest

from blackbox.support.erasure import forget_message
from blackbox.support.images import block, data_of, png
from blackbox.support.memory import brain_bytes
from blackbox.support.replies import bash, call
from fakes.provider import PROVIDERS, Call, HttpError, Reply, image_size

CLAUDE = pytest.mark.parametrize("fake", ["anthropic"], indirect=True)


def dot(number):
    return block(png(1, 1, seed=number))


def converted(image, *arguments):
    return subprocess.run(
        ["gm", "convert", "-", *arguments], input=image, capture_output=True, check=True
    ).stdout


def sent(request):
    return [media.data for media in request.media]


def omitted(events):
    return [event["name"] for event in events.of("input_omitted") if event["kind"] == "media"]


@CLAUDE
def test_ten_photos_are_scaled_down_once_and_stored_whole(new_engine, fake):
    engine = new_engine().start()
    photos = [block(png(1100, 1100, seed=number)) for number in range(10)]
    fake.respond = Reply("Seen.", thinking="Look.")
    for number, photo in enumerate(photos):
        engine.turn("Look.", media=[photo]).completed()
        assert len(fake.requests[-1].media) == number + 1
        if number == 4:
            engine.stop()
            engine.start()

    assert all(len(data) < 1_400_000 for data in sent(fake.requests[-1]))
    assert fake.requests[-1].blocks[: len(fake.requests[0].blocks)] == fake.requests[0].blocks
    assert (
        engine.http.get("/tasks/task", params={"limit": 2}).json()["messages"][0]["content"][1] == photos[-1]
    )


@CLAUDE
@pytest.mark.parametrize("kind", ["png", "jpeg", "gif", "webp"])
def test_a_long_side_is_scaled_and_a_small_image_goes_unchanged(engine, fake, kind):
    small, long = (block(converted(png(width, 90), f"{kind}:-"), f"image/{kind}") for width in (2000, 9000))
    fake.queue("Seen.")
    engine.turn("Look.", media=[small, long]).completed()

    unchanged, scaled = fake.requests[0].media
    assert (unchanged.data, unchanged.media_type) == (data_of(small), f"image/{kind}")
    assert (image_size(scaled.data), scaled.media_type) == ((2000, 20), "image/jpeg")
    assert "shown at 2000x20 pixels. The original has 9000x90" in fake.requests[0].text


def test_a_scaled_photo_stays_upright_and_what_was_transparent_is_white(engine, fake):
    exif = b"Exif\0\0MM\0*\0\0\0\x08" + struct.pack(">HHHIHHI", 1, 0x0112, 3, 1, 6, 0, 0)
    jpeg = converted(png(4000, 400), "jpeg:-")
    on_its_side = jpeg[:2] + b"\xff\xe1" + struct.pack(">H", len(exif) + 2) + exif + jpeg[2:]
    fake.queue("Seen.")
    engine.turn(
        "Look.", media=[block(on_its_side, "image/jpeg"), block(png(2400, 24, pixel=bytes(4)))]
    ).completed()

    photo, drawing = sent(fake.requests[0])
    assert image_size(photo) == (200, 2000)
    assert set(converted(base64.b64decode(drawing), "-depth", "8", "gray:-")) == {255}


def test_a_wrong_media_type_is_corrected_and_an_unreadable_image_is_sent_as_it_is(engine, fake):
    mislabelled, damaged = block(png(2, 2), "image/jpeg"), block(png(50, 50, seed=1)[:20])
    fake.queue("Seen.")
    engine.turn("Look.", media=[mislabelled, damaged]).completed()
    assert [(media.media_type, media.data) for media in fake.requests[0].media] == [
        ("image/png", data_of(image)) for image in (mislabelled, damaged)
    ]


@CLAUDE
def test_a_large_image_from_a_tool_is_scaled_too(engine, fake):
    (engine.workspace / "photo.png").write_bytes(png(2100, 1000, seed=1))
    fake.queue(call("read_file", path="photo.png"), "Seen.")
    engine.turn("Look.").completed()
    [data] = sent(fake.requests[1])
    assert max(image_size(data)) <= 2000 and len(data) < 1_400_000


def test_deleting_a_task_erases_the_smaller_copy_and_no_other(engine, fake):
    fake.respond = "Seen."
    for number, task_id in enumerate(["gone", "kept"]):
        engine.turn("Look.", task_id, media=[block(png(2100, 2, seed=number))]).completed()
    engine.http.delete("/tasks/gone").raise_for_status()
    engine.turn("Again.", "kept").completed()
    engine.stop()

    [gone], [kept], again = map(sent, fake.requests)
    assert gone[-200:].encode() not in brain_bytes(engine)
    assert again == [kept]


@CLAUDE
def test_past_a_hundred_the_oldest_give_way_and_can_be_read_again(engine, fake):
    pages = [block(b"%%PDF-1.7 %d" % number, "application/pdf", "document") for number in range(102)]
    fake.respond = "Seen."
    for first in range(0, 102, 34):
        events = engine.turn("Look.", media=pages[first : first + 34]).completed()
    assert sent(fake.requests[-1]) == [data_of(page) for page in pages[68:]]
    assert len(omitted(events)) == 68

    first_id = re.search(r"media_\w+", fake.requests[-1].text)[0]
    fake.queue(call("read_history", id=first_id))
    engine.turn("The first again.").completed()
    assert sent(fake.requests[-1])[-1] == data_of(pages[0])


@pytest.mark.parametrize("fake", PROVIDERS, indirect=True)
@pytest.mark.parametrize(
    "refusal",
    [
        HttpError(413, "Request exceeds the maximum size"),
        HttpError(400, "At most 3 image(s) may be provided in one request."),
    ],
)
def test_on_a_server_with_lower_limits_the_newest_image_always_arrives(engine, fake, refusal):
    fake.objection = lambda request: len(request.media) > 3 and refusal
    fake.respond = Reply("Seen.", thinking="Look.")
    for number in range(6):
        image = block(png(60, 60, seed=number))
        engine.turn("Look.", media=[image]).completed()
        assert sent(fake.requests[-1])[-1] == data_of(image)
    assert fake.objected


@CLAUDE
def test_of_several_images_only_the_refused_one_is_left_out(engine, fake):
    for number in range(4):
        (engine.workspace / f"{number}.png").write_bytes(png(1, 1, seed=number))
    fake.objection = lambda request: (
        data_of(dot(2)) in sent(request) and HttpError(400, "Could not process image")
    )
    fake.queue(Reply(calls=[Call("read_file", {"path": f"{number}.png"}) for number in range(4)]))
    fake.respond = "Seen."
    events = engine.turn("Look.").completed()

    assert sent(fake.requests[-1]) == [data_of(dot(number)) for number in (0, 1, 3)]
    assert len(omitted(events)) == 1


@CLAUDE
def test_an_old_image_that_is_now_refused_does_not_take_the_new_one_with_it(engine, fake):
    link = {"type": "image", "source": {"type": "url", "url": "https://example.com/expires.png"}}
    fake.respond = "Seen."
    engine.turn("Look.", media=[link]).completed()
    expired = HttpError(400, "Unable to download the file. Please verify the URL and try again.")
    fake.objection = lambda request: any(media.url for media in request.media) and expired

    engine.turn("And this.", media=[dot(1)]).completed()
    assert sent(fake.requests[-1]) == [data_of(dot(1))]


@pytest.mark.parametrize("fake", PROVIDERS, indirect=True)
def test_the_requests_image_outlasts_compaction_and_an_earlier_one_can_be_read_again(new_engine, fake):
    engine = new_engine(LLM_CONTEXT_WINDOW=16_000, MAX_TOKENS=1000, LIGHT_MODEL="light").start()
    replies = []
    fake.respond = lambda request: "Notes." if request.model == "light" else replies.pop(0)

    def long_turn(*first, **fields):
        work = [Reply(f"Step {number}. " * 500, calls=bash(f"echo {number}").calls) for number in range(24)]
        replies.extend([*first, *work, "Done."])
        events = engine.turn("Work.", **fields).completed()
        assert [event["strategy"] for event in events.of("compaction_event")].count("summary") >= 2

    long_turn(media=[dot(1)])
    assert all(sent(request) == [data_of(dot(1))] for request in fake.requests if request.model != "light")

    long_turn()
    assert sent(fake.requests[-1]) == []
    replies.extend([call("read_history", id=re.search(r"media_\w+", fake.requests[-1].text)[0]), "There."])
    engine.turn("The picture again.").completed()
    assert sent(fake.requests[-1]) == [data_of(dot(1))]


def test_a_forgotten_messages_image_is_not_carried_on_by_a_compaction(new_engine, fake):
    engine = new_engine(LLM_CONTEXT_WINDOW=16_000, MAX_TOKENS=1000, LIGHT_MODEL="light").start()
    replies = [Reply(f"Step {number}. " * 500, calls=bash(f"echo {number}").calls) for number in range(24)]
    replies += ["Done.", "Hello."]
    fake.respond = lambda request: "Passport QX-4471." if request.model == "light" else replies.pop(0)
    photo = block(png(40, 40, seed=1))
    engine.turn("Check my passport QX-4471.", media=[photo]).completed()
    assert sent(fake.requests[-1]) == [data_of(photo)]

    forget_message(engine, "Check my passport")
    engine.turn("Hello.").completed()
    assert sent(fake.requests[-1]) == []
    assert data_of(photo).encode()[100:200] not in brain_bytes(engine)
    assert b"Check my passport" not in brain_bytes(engine)


def test_a_refusal_for_another_cause_costs_no_image(engine, fake):
    fake.objection = lambda request: request.model == "misspelt" and HttpError(400, "No such model exists.")
    fake.respond = "Seen."
    assert omitted(engine.turn("Look.", media=[dot(1)], model="misspelt")) == []
    engine.turn("", retry_message_id=engine.task()["messages"][0]["id"]).completed()
    assert sent(fake.requests[-1]) == [data_of(dot(1))]


def test_an_image_that_one_model_refuses_still_goes_to_another(engine, fake):
    refusal = HttpError(400, "This model does not support image input")
    fake.objection = lambda request: request.model == "text-only" and request.media and refusal
    fake.respond = "Seen."
    engine.turn("Look.", media=[dot(1)]).completed()
    assert len(omitted(engine.turn("Translate that.", model="text-only").completed())) == 1
    engine.turn("Look again.").completed()
    assert sent(fake.requests[-1]) == [data_of(dot(1))]


def test_a_sub_agent_gets_the_attachments_of_the_current_request_alone(engine, fake):
    fake.queue("Seen.", call("delegate", task="Describe it."), "A dot.", "Done.")
    engine.turn("Look.", media=[dot(1)]).completed()
    engine.turn("Have a helper look.", media=[dot(2)]).completed()
    assert sent(fake.requests[2]) == [data_of(dot(2))]
