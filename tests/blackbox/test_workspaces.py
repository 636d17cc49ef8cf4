"""`roots` and `cwd` give a task folders of its own, and everything that touches files follows them."""

import json
import shutil

import pytest

from blackbox.support.catalog import create_skill, write_files
from blackbox.support.engine import wait_for
from blackbox.support.policy import command, on, outcome_of, store_rule, write_hooks
from blackbox.support.replies import bash, call
from blackbox.support.rewind import actions, rewind, tree, work
from blackbox.support.tools import Tools

OTHERS = "the other team's words"
FILES = {"shop/src/cart.py": "own words", "shop/secrets/key.txt": "key words", "bank/plan.txt": OTHERS}
SHOP = {"roots": ["shop"], "cwd": "shop/src"}


@pytest.fixture
def engine(engine):
    write_files(engine.workspace, FILES)
    return engine


def seen(engine, fake, *replies, task_id="task", **fields):
    """What the model got for each call of one turn."""
    fake.queue(*replies, "Done.")
    engine.turn("go", task_id, preapproved=["bash"], **fields).completed()
    return [result.text for result in fake.requests[-1].results[-len(replies) :]]


def folders_of(engine, task_id="task"):
    task = engine.task(task_id)
    return json.loads(json.dumps([task["roots"], task["cwd"]]).replace(f"{engine.workspace}/", ""))


def refusal(engine, **fields):
    answer = engine.http.post("/execute", json={"task_id": "task", "message": "go", **fields})
    assert answer.status_code == 422, answer.text
    return answer.json()["details"]["field"], answer.text


@pytest.mark.parametrize("mode", ["full", "landlock"])
def test_a_task_starts_in_its_cwd_and_reaches_only_its_roots(new_engine, fake, tmp_path, mode):
    # A read path around the allowed root must not show the rest of that root either.
    engine = new_engine(SANDBOX_MODE=mode, SANDBOX_READ_PATHS=tmp_path).start()
    write_files(engine.workspace, FILES)
    shop, bank = engine.workspace / "shop", engine.workspace / "bank"
    (shop / "src/link").symlink_to(bank / "plan.txt")
    before = tree(bank)
    inside, read, found, written, *outside = seen(
        engine,
        fake,
        bash("pwd; echo made > ../made.txt"),
        call("read_file", path="cart.py"),
        call("grep", pattern="words"),
        call("write_file", path="new.py", content="new"),
        bash(f"cat link {bank}/plan.txt; ls {bank}; touch {bank}/new ../../new; rm -r {bank}"),
        call("read_file", path="link"),
        call("grep", pattern="words", path="../.."),
        call("write_file", path="../../bank/plan.txt", content="lost"),
        **SHOP,
    )
    assert inside.startswith(f"{shop}/src\n") and read == "own words" and found.startswith("cart.py:")
    assert (shop / "made.txt").exists() and (shop / "src/new.py").exists(), written
    assert OTHERS not in "".join(outside) and all("outside the allowed roots" in text for text in outside[1:])
    assert tree(bank) == before and not (engine.workspace / "new").exists()
    assert f"They start in {shop}/src, and can change files only in {shop}," in fake.requests[0].system


def test_the_folders_last_through_a_restart_pass_to_a_fork_and_can_be_changed(engine, fake):
    look = bash(f"cat {engine.workspace}/bank/plan.txt >&2; pwd")
    seen(engine, fake, look, **SHOP)
    engine.kill()
    engine.start()
    engine.http.post("/tasks/task/fork", json={"new_task_id": "fork"}).raise_for_status()
    for task in "task", "fork":
        [text] = seen(engine, fake, look, task_id=task)
        assert text.startswith(f"{engine.workspace}/shop/src\n") and OTHERS not in text
        assert folders_of(engine, task) == [["shop"], "shop/src"]

    [text] = seen(engine, fake, look, roots=["bank", "shop", "shop/"])
    assert OTHERS in text and folders_of(engine) == [["bank", "shop"], "shop/src"]
    [text] = seen(engine, fake, look, roots=[str(engine.workspace / "bank")])
    assert text.startswith(f"{engine.workspace}/bank\n") and folders_of(engine) == [["bank"], None]
    [text] = seen(engine, fake, look, task_id="other", cwd="shop")
    assert OTHERS in text and folders_of(engine, "other") == [None, "shop"]


def test_folders_that_cannot_be_used_are_refused_before_anything_is_stored(engine):
    (engine.workspace / "out").symlink_to(engine.folder)
    (engine.workspace / "shop/.git").mkdir()
    for fields, field, cause in [
        ({"cwd": ".."}, "cwd", "outside the roots"),
        ({"cwd": "bank", "roots": ["shop"]}, "cwd", "outside the roots"),
        ({"cwd": "shop/src/cart.py"}, "cwd", "not a folder"),
        ({"cwd": ""}, "cwd", "must name a folder"),
        ({"cwd": "shop\0"}, "cwd", "NUL"),
        ({"roots": ["shop", "out"]}, "roots", "outside the roots"),
        ({"roots": [f"{engine.workspace}-2"]}, "roots", "outside the roots"),
        ({"roots": ["shops"]}, "roots", "No such file"),
        ({"roots": ["shop/.git"]}, "roots", "git's own folder"),
        ({"roots": []}, "roots", "between 1 and 32"),
        ({"roots": ["shop"] * 33}, "roots", "between 1 and 32"),
        ({"roots": "shop"}, "roots", "list"),
    ]:
        named, text = refusal(engine, **fields)
        assert named == field and cause in text
    assert engine.http.get("/tasks/task").status_code == 404


def test_a_task_whose_folder_is_gone_or_no_longer_allowed_gets_no_other_in_its_place(engine, fake):
    seen(engine, fake, bash("true"), **SHOP)
    shutil.rmtree(engine.workspace / "shop/src")
    assert refusal(engine)[0] == "cwd"
    seen(engine, fake, bash("true"), cwd="shop")
    engine.stop()
    engine.start(ALLOWED_ROOTS=engine.workspace / "bank")
    assert refusal(engine)[0] == "roots"


@pytest.mark.parametrize("mode", ["full", "landlock"])
@pytest.mark.parametrize("swapped", ["team", "team/bank"])
def test_a_link_that_takes_a_roots_place_during_a_turn_leads_nowhere(new_engine, fake, mode, swapped):
    engine = new_engine(SANDBOX_MODE=mode).start()
    write_files(engine.workspace, FILES | {"team/bank/own.txt": "own"})

    def swap(_request):
        shutil.rmtree(engine.workspace / swapped)
        (engine.workspace / swapped).symlink_to("." if swapped == "team" else "../bank")
        return bash("cat plan.txt")

    texts = seen(engine, fake, swap, call("read_file", path="plan.txt"), roots=["team/bank"])
    assert OTHERS not in "".join(texts)
    assert refusal(engine)[0] == "roots"


def test_sub_agents_jobs_scripts_hooks_checks_and_instructions_follow(new_engine, fake, catalog):
    def probe(name):
        return f"pwd > {name}.log; cat ../../bank/plan.txt >> {name}.log; true"

    write_hooks(catalog, Stop=on(command(probe("hook") + '; echo "$CLAUDE_PROJECT_DIR" > top; cat > input')))
    engine = new_engine(CATALOG_DIR=catalog).start()
    write_files(engine.workspace, FILES | {"shop/AGENTS.md": "Shop rules.", "bank/AGENTS.md": OTHERS})
    create_skill(engine, "probe", scripts={"main.sh": probe("script")})
    fake.queue(
        call("skill__probe"),
        call("bash", command=probe("job"), background=True),
        bash("until grep -qs shop job.log; do sleep 0.01; done"),
        call("delegate", task="Look."),
        bash(probe("sub-agent")),
        "Looked.",
        "Done.",
    )
    agent = {"system_prompt": "Work.", "tools": ["*"], "workspace_instructions": "AGENTS.md"}
    outcome = {"check_command": probe("check")}
    engine.turn("go", agent=agent, preapproved=["*"], outcome=outcome, **SHOP).completed()
    src = engine.workspace / "shop/src"
    logs = {log.stem: log.read_text() for log in engine.workspace.rglob("*.log")}
    assert logs == dict.fromkeys(["script", "job", "sub-agent", "check", "hook"], f"{src}\n")
    assert (src / "top").read_text() == f"{src.parent}\n"
    assert json.loads((src / "input").read_text())["cwd"] == str(src)
    assert "Shop rules." in fake.requests[0].system and OTHERS not in fake.requests[0].system


def test_a_job_ends_when_its_task_loses_a_folder(engine, fake):
    tools = Tools(engine, fake)
    tools.start_job("sleep 600")
    assert "running" in seen(engine, fake, call("job", action="list"), cwd="shop")[0]
    assert refusal(engine, roots=["missing"])[0] == "roots"
    assert "running" in seen(engine, fake, call("job", action="list"))[0]
    assert "stopped" in seen(engine, fake, call("job", action="list"), roots=["shop"])[0]


@pytest.mark.parametrize(
    "rule", ["Read(/shop/secrets/**)", "Read(/secrets/key.txt)", "Read(./secrets/key.txt)", "Read(/shop/**)"]
)
def test_a_deny_rule_holds_from_the_allowed_root_and_from_the_tasks(engine, fake, rule):
    store_rule(engine, "deny", rule).raise_for_status()
    script = bash("python3 -c \"print(open('secrets/key.txt').read())\"")
    assert "key words" not in "".join(
        seen(engine, fake, script, call("read_file", path="secrets/key.txt"), roots=["shop"])
    )


def test_a_deny_rule_for_a_folder_above_a_tasks_root_closes_that_root(engine, fake):
    store_rule(engine, "deny", "Read(/shop/**)").raise_for_status()
    (engine.workspace / "bank/look.sh").write_text("cat ../shop/secrets/key.txt plan.txt")
    [text] = seen(engine, fake, bash("bash look.sh"), roots=["bank", "shop/secrets"])
    assert OTHERS in text and "key words" not in text


def test_a_relative_rule_starts_at_the_cwd_too(engine, fake):
    store_rule(engine, "ask", "Edit(./secrets/key.txt)").raise_for_status()
    write = call("write_file", path="secrets/key.txt", content="new")
    assert outcome_of(engine, fake, write, cwd="shop") == "asked"


def test_a_rewind_takes_back_the_work_in_folders_that_the_task_has_left(engine, fake):
    before = tree(engine.workspace)
    first = work(engine, fake, "echo new > cart.py", **SHOP)
    work(engine, fake, "rm plan.txt", roots=["bank"])
    assert actions(rewind(engine, first)) == {"shop/src/cart.py": "modify", "bank/plan.txt": "create"}
    assert tree(engine.workspace) == before


def test_writes_that_cannot_be_recorded_are_looked_for_only_in_the_tasks_roots(engine, fake):
    hidden = "python3 -c \"import ctypes; ctypes.CDLL(None).prctl(4, 0); open('new', 'w').write('x')\""
    fake.queue(bash(f"{hidden}; until [ -e go ]; do sleep 0.01; done"), "Done.")
    stream = engine.send("go", preapproved=["bash"], roots=["shop"])
    wait_for((engine.workspace / "shop/new").exists)
    (engine.workspace / "bank/plan.txt").write_text("a person's")
    (engine.workspace / "shop/go").touch()
    message = stream.finish().completed()[0]["message_id"]
    assert actions(rewind(engine, message, force=True)) == {"shop/new": "delete", "shop/go": "delete"}
    assert (engine.workspace / "bank/plan.txt").read_text() == "a person's"
