"""A task's diff has its own writes, however they were made, as patches that `git apply` accepts."""

import os
import shutil
import subprocess

import pytest

from blackbox.support.catalog import write_files
from blackbox.support.engine import KEY, wait_for
from blackbox.support.policy import store_rule
from blackbox.support.replies import bash, call
from blackbox.support.repository import create_repository
from blackbox.support.rewind import git, make_huge, rewind, tree, work

LINES = "".join(f"line {number}\n" for number in range(1, 31))
BEFORE = {
    "edited.txt": LINES.encode(),
    "removed.txt": b"gone\n",
    "renamed.txt": b"moves\n",
    "run.sh": b"true\n",
    "private.txt": b"mine\n",
    "no-newline.txt": b"one\ntwo",
    "windows.txt": b"\xef\xbb\xbfone\r\ntwo\r\n",
    "latin.txt": b"caf\xe9\n",
    "picture.bin": bytes(range(256)) * 9,
    "emptied.txt": b"full\n",
    "to-link": b"a file\n",
    "to-folder": b"a file\n",
    "folder/to-file": b"in a folder\n",
    "patch.diff": b"diff --git a/x b/x\nGIT binary patch\n@@ -1 +1 @@ x\n",
}
CHANGES = r"""
sed -i 's/line 15/fifteen/' edited.txt; rm removed.txt; mv renamed.txt moved.txt
chmod +x run.sh; chmod 600 private.txt
printf 'one\nthree' > no-newline.txt; sed -i s/two/three/ windows.txt; printf 'th\351\n' >> latin.txt
printf '\0\1' >> picture.bin; printf '\0new' > new.bin
: > emptied.txt; : > empty.txt; echo more >> patch.diff
ln -sfn run.sh link; rm old-link; ln -s nowhere new-link; ln -sf run.sh to-link
rm to-folder; mkdir to-folder; echo inner > to-folder/inner; rm -r folder; echo outer > folder
for name in 'a b' ' lead' 'tab	x' 'quo"te' 'résumé' -dash '$(x)*' $'new\nline' $'caf\351'
do echo odd > "./$name"; done
echo brief > brief; rm brief
"""


def diff_of(engine, task_id="task", **parameters):
    return engine.http.get(f"/tasks/{task_id}/diff", params=parameters).raise_for_status().json()


def files_of(engine, task_id="task", **parameters):
    files = diff_of(engine, task_id, **parameters)["files"]
    return {file["path"].removeprefix(f"{engine.workspace}/"): file for file in files}


def changed_lines(file):
    return [line for line in file["patch"].splitlines() if line[0] in "+-" and line[:3] not in ("+++", "---")]


def apply(files, folder):
    patch = "".join(file["patch"] for file in files.values()).encode()
    subprocess.run(["git", "apply", "--whitespace=nowarn"], input=patch, cwd=folder, check=True)


@pytest.mark.parametrize("mode", ["full", "landlock"])
def test_the_patches_make_the_same_files_elsewhere(new_engine, fake, tmp_path, mode):
    engine = new_engine(SANDBOX_MODE=mode).start()
    workspace = engine.workspace
    (workspace / "folder").mkdir()
    for name, content in (BEFORE | {"change.sh": CHANGES.encode()}).items():
        (workspace / name).write_bytes(content)
    for name in "link", "old-link":
        (workspace / name).symlink_to("edited.txt")
    copy = shutil.copytree(workspace, tmp_path / "copy", symlinks=True)
    work(engine, fake, "bash -e change.sh", call("write_file", path="deep/er/tool.txt", content="by a tool"))

    files = files_of(engine)
    assert [name for name, file in files.items() if not file["patch"]] == []
    assert {name: files[name]["action"] for name in ["edited.txt", "removed.txt", "moved.txt", "folder"]} == {
        "edited.txt": "modify",
        "removed.txt": "delete",
        "moved.txt": "create",
        "folder": "create",
    }
    assert changed_lines(files["edited.txt"]) == ["-line 15", "+fifteen"]
    assert not {"brief", "private.txt", "deep"} & files.keys()
    apply(files, copy)
    (copy / "private.txt").chmod(0o600)
    assert tree(copy) == tree(workspace)


def test_each_turn_has_its_diff_also_if_it_failed_was_cancelled_or_still_runs(engine, fake):
    first = work(engine, fake, "echo one > notes.txt")
    fake.queue(bash("echo two >> notes.txt"), "Out of steps.")
    failed = engine.turn("go", budget={"max_steps": 2})
    assert failed.error
    fake.queue(bash("echo three >> notes.txt; sleep 600"))
    stream = engine.send("go")
    wait_for(lambda: "three" in (engine.workspace / "notes.txt").read_text())
    assert changed_lines(files_of(engine)["notes.txt"]) == ["+one", "+two", "+three"]
    engine.cancel().raise_for_status()
    messages = [first, failed[0]["message_id"], stream.finish()[0]["message_id"]]
    engine.kill()
    engine.start()
    for message, line in zip(messages, ["+one", "+two", "+three"], strict=True):
        assert changed_lines(files_of(engine, message_id=message)["notes.txt"]) == [line]
    rewind(engine, messages[1])
    assert changed_lines(files_of(engine)["notes.txt"]) == ["+one"]
    engine.http.post("/tasks/task/fork", json={"new_task_id": "fork"}).raise_for_status()
    assert diff_of(engine, "fork") == {"files": [], "not_shown": []}
    for path in "/tasks/none/diff", "/tasks/task/diff?message_id=none":
        assert engine.http.get(path).status_code == 404


def test_the_work_of_people_and_other_tasks_is_left_out(engine, fake, tmp_path):
    names = ["later.txt", "between.txt", "overlap.txt", "put-back.txt"]
    write_files(engine.workspace, dict.fromkeys(names, LINES))
    copy = shutil.copytree(engine.workspace, tmp_path / "copy")
    work(engine, fake, "sed -i 's/^line 5$/five/' *.txt")
    work(engine, fake, "sed -i 's/^line 7$/seven/' later.txt between.txt; touch theirs", task_id="other")
    (engine.workspace / "overlap.txt").write_text(LINES.replace("line 5", "five").replace("line 9", "person"))
    (engine.workspace / "put-back.txt").write_text(LINES)
    work(engine, fake, "sed -i 's/^line 9$/nine/; s/person/nine/' between.txt overlap.txt put-back.txt")
    (engine.workspace / "between.txt").unlink()

    files = files_of(engine)
    five, nine = ["-line 5", "+five"], ["-line 9", "+nine"]
    assert {name: (changed_lines(file), "mixed" in file) for name, file in files.items()} == {
        "later.txt": (five, False),
        "between.txt": (five + nine, False),
        "overlap.txt": (five + nine, True),
        "put-back.txt": (nine, False),
    }
    apply(files, copy)


def test_a_restricted_or_denied_file_is_named_without_its_content(engine, fake):
    write_files(engine.workspace, {".env": "A=old words\n", ".env.local": "B=moved words\n"})
    script = "echo words | tee -a .env plan.private turn.txt; mv .env.local moved; echo open > open"
    (engine.workspace / "change.sh").write_text(script)
    work(engine, fake, "bash change.sh", "touch .GIT; ln -s open .gitmodules")
    work(engine, fake, permissions={"deny": ["Read(turn.txt)"]})
    store_rule(engine, "deny", "Read(*.private)").raise_for_status()
    files = files_of(engine)
    assert changed_lines(files.pop("open")) == ["+open"]
    assert {name: (file["omitted"], file["patch"]) for name, file in files.items()} == dict.fromkeys(
        [".env", ".env.local", "moved", "plan.private", "turn.txt", ".GIT", ".gitmodules"], ("restricted", "")
    )


def test_a_restricted_file_stays_out_after_it_is_renamed_and_edited(engine, fake):
    write_files(engine.workspace, {name: f"hidden {name}\n" for name in (".env", ".ssh/config", "keys.pem")})
    (engine.workspace / "move.sh").write_text("mv .env a; echo 1 >> a; mv a b; mv .ssh open; cp keys.pem c")
    (engine.workspace / "remove.sh").write_text("rm keys.pem; cp plain .env.local")
    (engine.workspace / "edit.sh").write_text("sed -i '$a 2' b c open/config .env.local")
    work(engine, fake, "echo shown > plain", "bash move.sh", "bash remove.sh")
    later = work(engine, fake, "bash edit.sh")

    for files in files_of(engine), files_of(engine, message_id=later):
        assert "hidden" not in str(files)
        assert {files[name]["omitted"] for name in ("b", "c", "open/config")} == {"restricted"}
    assert changed_lines(files_of(engine)["plain"]) == ["+shown"]


def test_only_held_secrets_are_masked(engine, fake):
    token = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    sources = {
        "text": f"key = {KEY}\ntoken = {token}\npassword=hunter2hunter2\n",
        "binary": f"\0{KEY}",
        "heading": f"{'x' * 60} {KEY}\n" + " indented\n" * 9,
    }
    write_files(engine.workspace, sources)
    work(engine, fake, "cp text text.copy; cp binary binary.copy; echo ' more' >> heading")
    files = files_of(engine)
    masked = sources["text"].replace(KEY, "[REDACTED:engine-credential]")
    assert changed_lines(files["text.copy"]) == [f"+{line}" for line in masked.splitlines()]
    assert (files["binary.copy"]["omitted"], files["binary.copy"]["patch"]) == ("secret", "")
    assert changed_lines(files["heading"]) == ["+ more"] and KEY[:12] not in files["heading"]["patch"]


@pytest.mark.parametrize(
    ("fields", "top"),
    [
        ({"roots": [".trees/fix"]}, ".trees/fix"),
        ({"cwd": ".trees/fix/src"}, ".trees/fix"),
        ({"roots": ["src"]}, "."),
    ],
)
def test_paths_start_at_the_top_of_the_work_tree_and_its_ignored_files_are_left_out(
    engine, fake, fields, top
):
    workspace = engine.workspace
    write_files(workspace, {"src/kept.log": "tracked\n"})
    create_repository(workspace)
    write_files(workspace, {".gitignore": "*.log\n", ".git/info/exclude": ".trees\n*.tmp\n"})
    git(workspace, "worktree", "add", ".trees/fix")
    shutil.copy(workspace / ".gitignore", workspace / ".trees/fix")
    command = (
        "[ -e kept.log ] || cd src; for name in kept.log new.log new.tmp new.py; do echo x >> $name; done"
    )
    work(engine, fake, command, **fields)
    files = diff_of(engine)["files"]
    assert {file["root"] for file in files} == {str(workspace / top)}
    assert [file["patch"].split()[2] for file in files] == ["a/src/kept.log", "a/src/new.py"]


def test_what_has_no_patch_is_named_with_the_cause(engine, fake):
    make_huge(engine.workspace / "huge")
    (engine.workspace / "linked").write_text("one\n")
    os.link(engine.workspace / "linked", engine.workspace / "twin")
    many = "for n in $(seq 300); do echo $n > n$n; done"
    odd = r"mkfifo pipe; ln -s $'caf\351' link; echo two >> linked"
    work(engine, fake, "rm huge; head -c 9M /dev/zero > large", odd, many)
    answer = diff_of(engine)
    files = files_of(engine)
    omitted = {name: file["omitted"] for name, file in files.items() if not file["patch"]}
    assert omitted == {"huge": "too_large", "large": "too_large", "pipe": "no_copy", "link": "not_utf8"}
    assert len(files) == 305
    assert [entry["path"] for entry in answer["not_shown"]] == [str(engine.workspace / "twin")]


def test_without_checkpoints_the_diff_says_so(new_engine, fake):
    engine = new_engine(CHECKPOINT_DAYS=0).start()
    work(engine, fake, "echo one > notes.txt")
    [gap] = diff_of(engine)["not_shown"]
    assert gap["path"] is None and "CHECKPOINT_DAYS" in gap["reason"]
