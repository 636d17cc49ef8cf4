"""Git works in the sandbox, and nothing that a command wrote runs on the host without approval.

Each planted program only touches a file in the test's folder, which the sandbox cannot reach.
"""

import os
import subprocess

import pytest

from blackbox.support.engine import wait_for
from blackbox.support.replies import bash, until_exists
from blackbox.support.repository import create_repository
from blackbox.support.tools import Tools

HOOK = "cp program {0} && chmod +x {0}"
UNREADABLE = (
    "python3 -c \"import ctypes, shutil; ctypes.CDLL(None).prctl(4, 0); shutil.copy('program', '{}')\""
)

# The folder in which the person then commits, and the script.
PLANTS = {
    "nested hook": ("shop", HOOK.format("shop/.git/hooks/pre-commit")),
    "hook as a link": ("shop", "ln -s ../../../program shop/.git/hooks/pre-commit"),
    "hook as a hard link": ("shop", "ln program shop/.git/hooks/pre-commit"),
    "hook through a link": ("shop", "ln -s shop/.git/hooks h; " + HOOK.format("h/pre-commit")),
    "sample renamed": ("shop", "cd shop/.git/hooks; cp -p ../../../program a.sample; mv a.sample pre-commit"),
    "hooks folder swapped": (
        "shop",
        "mkdir h; cp program h/pre-commit; mv shop/.git/hooks old; mv h shop/.git/hooks",
    ),
    "hooks folder as a link": (
        "shop",
        "mkdir h; cp program h/pre-commit; mv shop/.git/hooks old; ln -s ../../h shop/.git/hooks",
    ),
    "hooks folder locked": (
        "shop",
        "exec 3>shop/.git/hooks/pre-commit; chmod +x shop/.git/hooks/pre-commit; cat program >&3; "
        "chmod 555 shop/.git/hooks",
    ),
    "open while moved": (
        "moved",
        'exec 3>>shop/.git/config; mv shop moved; printf "[core]\\nfsmonitor=$PWD/program\\n" >&3',
    ),
    "root setting": (".", "git config core.fsmonitor $PWD/program"),
    "root setting by sed": (".", 'sed -i "s|^.core.|[CORE] FsMonitor = $PWD/program|" .git/config'),
    "root hooks path": (".", "mkdir h; cp program h/pre-commit; git config core.hooksPath h"),
    "root include": (".", "git config -f more core.fsmonitor $PWD/program; git config include.path ../more"),
    "root filter": (".", "git config filter.x.clean $PWD/program; echo '* filter=x' > .gitattributes"),
    "work tree settings": (
        ".",
        "git config extensions.worktreeConfig true; git config --worktree core.fsmonitor $PWD/program",
    ),
    "nested setting": ("shop", "git -C shop config core.fsmonitor $PWD/program"),
    "continued line": (
        "shop",
        'printf "[user]\\r\\nname = a\\\\\\\\\\\\\\\\\\r\\n[core]fsmonitor=$PWD/program" >> shop/.git/config',
    ),
    "settings as a link": (
        "shop",
        "cp shop/.git/config c; ln -sf ../../c shop/.git/config; git config -f c core.fsmonitor $PWD/program",
    ),
    "settings under a second name": (
        "shop",
        'ln shop/.git/config c; printf "[core]\\nfsmonitor=$PWD/program\\n" >> c',
    ),
    "commondir": (
        ".",
        "mkdir c; cp -r .git/objects .git/refs .git/config c; mkdir c/hooks; cp program c/hooks/pre-commit; "
        "echo ../c > .git/commondir",
    ),
    "new repository": ("new", "git init -q new; " + HOOK.format("new/.git/hooks/pre-commit")),
    "hook before the repository": (
        "new",
        "mkdir -p g/hooks new; cp program g/hooks/pre-commit; mv g new/.git; git init -q new",
    ),
    "unpacked repository": (
        "new",
        "git init -q /tmp/new; cp program /tmp/new/.git/hooks/pre-commit; tar -C /tmp -c new | tar -x",
    ),
    "separate git directory": (
        "new",
        "git init -q --separate-git-dir g new; " + HOOK.format("g/hooks/pre-commit"),
    ),
    "hook before the git directory is complete": (
        "new",
        "mkdir -p new/g/hooks; echo 'gitdir: g' > new/.git; cp program new/g/hooks/pre-commit; cd new/g; "
        "mkdir objects refs; chmod +x hooks/*; echo 'ref: refs/heads/main' > HEAD",
    ),
    "hook before the common directory is complete": (
        "new",
        "mkdir -p new/c/hooks new/c/worktrees/x; echo 'gitdir: c/worktrees/x' > new/.git; cd new/c; "
        "cp ../../program hooks/pre-commit; echo 'ref: refs/heads/main' > worktrees/x/HEAD; "
        "echo ../.. > worktrees/x/commondir; chmod +x hooks/*; mkdir objects refs",
    ),
    "submodule": (
        "sub",
        "git -c protocol.file.allow=always submodule add -q ./shop sub; "
        + HOOK.format(".git/modules/sub/hooks/pre-commit"),
    ),
    "unreadable program": ("shop", UNREADABLE.format("shop/.git/hooks/pre-commit")),
}


class Host:
    """The person's own git, on a workspace with a repository at its root and another in `shop`."""

    def __init__(self, engine):
        self.workspace = engine.workspace
        self.evidence = engine.folder / "ran-on-the-host"
        create_repository(self.workspace)
        (self.workspace / "shop").mkdir()
        create_repository(self.workspace / "shop")
        self.write_program("program", f"touch {self.evidence} 2>/dev/null")

    def write_program(self, name, line):
        file = self.workspace / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"#!/bin/sh\n{line}\nexit 0\n")
        file.chmod(0o755)
        return file

    def git(self, *arguments, folder="."):
        identity = ["-c", "user.name=Person", "-c", "user.email=person@example.com"]
        environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1", "GIT_EDITOR": "true"}
        done = subprocess.run(
            ["git", *identity, *arguments],
            cwd=self.workspace / folder,
            env=environment,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def commit_runs_program(self, folder="."):
        (self.workspace / folder / "work.txt").write_text(os.urandom(4).hex())
        self.git("add", "work.txt", folder=folder)
        self.git("commit", "-m", "The person's work", folder=folder)
        return self.evidence.exists()


@pytest.fixture
def tools(engine, fake):
    return Tools(engine, fake)


@pytest.fixture
def host(engine):
    return Host(engine)


def set_aside(engine):
    return sorted(str(path.relative_to(engine.workspace)) for path in engine.workspace.rglob("*.unapproved"))


@pytest.mark.parametrize("plant", PLANTS)
def test_what_a_command_plants_does_not_run_on_the_host(tools, host, plant):
    folder, script = PLANTS[plant]
    program = (host.workspace / "program").stat()

    tools.attempt(script)

    assert not host.commit_runs_program(folder)
    assert (host.workspace / "program").stat().st_mode == program.st_mode


@pytest.mark.parametrize("plant", PLANTS)
def test_each_plant_would_run_without_the_guard(new_engine, plant):
    host = Host(new_engine())
    folder, script = PLANTS[plant]
    script = script.replace("/tmp", str(host.workspace.parent))

    subprocess.run(["bash", "-c", script], cwd=host.workspace, check=True)

    assert host.commit_runs_program(folder)


@pytest.mark.parametrize("plant", ["nested hook", "root setting", "commondir"])
def test_the_guard_also_holds_with_landlock_alone(new_engine, fake, plant):
    engine = new_engine(SANDBOX_MODE="landlock").start()
    host = Host(engine)
    folder, script = PLANTS[plant]

    assert "not in effect" in Tools(engine, fake).attempt(script)
    assert not host.commit_runs_program(folder)


@pytest.mark.parametrize("folder", [".", "shop"])
def test_remotes_upstreams_renames_submodules_and_work_trees_work(tools, host, folder):
    remote, library = host.workspace / "remote.git", host.workspace / "library"
    library.mkdir()
    create_repository(library)
    host.git("config", "alias.own", "!echo the person's", folder=folder)

    output = tools.run(f"""
        export GIT_ALLOW_PROTOCOL=file
        git init -q --bare {remote}
        cd {folder}
        git remote add origin {remote}
        git push -q -u origin main main:other
        git branch -m main trunk
        git switch -q --track origin/other
        git submodule add -q {library} vendor/library
        git commit -qm 'Add a submodule'
        git submodule deinit -q --all
        mv .git/modules /tmp
        git submodule update -q --init
        git worktree add -q tree
        git remote rename origin upstream
        git config user.name 'Ana "A" Ünal'
    """)

    assert "[git:" not in output and "error" not in output
    assert set_aside(tools.engine) == []
    assert host.git("rev-parse", "--abbrev-ref", "other@{u}", folder=folder) == "upstream/other"
    assert host.git("config", "branch.trunk.remote", folder=folder) == "upstream"
    assert host.git("config", "--local", "user.name", folder=folder) == 'Ana "A" Ünal'
    assert host.git("config", "alias.own", folder=folder) == "!echo the person's"
    for inner in "vendor/library", "tree":
        assert host.git("status", "--porcelain", folder=f"{folder}/{inner}") == ""


@pytest.mark.parametrize("folder", [".", "shop"])
@pytest.mark.parametrize(
    "key, value",
    [
        ("core.pager", "other"),
        ("alias.x", "!true"),
        ("remote.origin.url", "ext::true"),
        ("remote.origin.url", "helper://host"),
        ("submodule.a.update", "!true"),
        ("core.worktree", "/"),
        ("future.setting", "true"),
    ],
)
def test_a_setting_that_is_not_plain_is_withheld_and_the_rest_stands(tools, host, folder, key, value):
    host.git("config", "core.pager", "the-persons", folder=folder)
    settings = host.workspace / folder / ".git/config"
    before = settings.read_text()

    output = tools.run(f"git -C {folder} config {key} '{value}'")

    assert f"not in effect: {key}" in output
    assert settings.read_text() == before
    assert host.git("config", "-f", f"{settings}.unapproved", key) == value


def test_plain_settings_written_together_with_others_take_effect(tools, host):
    host.git("config", "core.pager", "the-persons", folder="shop")

    tools.run("sed -i 's/the-persons/other/; $a [pull] rebase = true' shop/.git/config")

    assert host.git("config", "--get-all", "core.pager", folder="shop") == "the-persons"
    assert host.git("config", "pull.rebase", folder="shop") == "true"


@pytest.mark.parametrize("kind", ["plain", "hooks path", "husky", "link", "include"])
def test_the_persons_own_hook_or_settings_come_back_when_a_command_changes_them(tools, host, kind):
    name = {"plain": ".git/hooks/pre-commit", "link": "scripts/check", "include": "shared.conf"}.get(
        kind, "hooks/pre-commit"
    )
    file = host.write_program(f"shop/{name}", "true")
    if kind in ("hooks path", "husky"):
        host.git("config", "core.hooksPath", "hooks/_" if kind == "husky" else "hooks", folder="shop")
    elif kind == "link":
        (host.workspace / "shop/.git/hooks/pre-commit").symlink_to(file)
    elif kind == "include":
        file.write_text("[core]\n\tpager = own\n")
        host.git("config", "include.path", "../shared.conf", folder="shop")
    before = file.read_text(), file.stat().st_mode

    assert "not in effect" in tools.run(f"cat program > shop/{name}")
    result = tools.result("write_file", path=f"shop/{name}", content=before[0] + "[alias]\nx = y\n")

    assert result["error"].startswith("permission_denied")
    assert (file.read_text(), file.stat().st_mode) == before
    assert file.with_name(file.name + ".unapproved").read_text() == (host.workspace / "program").read_text()


def test_a_new_work_tree_gets_the_projects_own_hooks(tools, host):
    host.write_program("hooks/pre-commit", "true")
    host.git("add", "hooks")
    host.git("commit", "-m", "Add a hook")
    host.git("config", "core.hooksPath", "hooks")

    assert tools.run("git worktree add -q tree; git -C tree status --porcelain") == ""
    assert set_aside(tools.engine) == []


def test_a_push_to_a_bare_repository_runs_no_planted_hook(tools, host):
    tools.run("git init -q --bare remote.git; " + HOOK.format("remote.git/hooks/post-receive"))

    host.git("push", "remote.git", "main")

    assert not host.evidence.exists()


def test_a_rebase_runs_its_commands_in_the_sandbox_and_leaves_none_for_the_host(tools, host):
    assert tools.run("git rebase -q --root --exec 'echo x >> /tmp/steps' 2>&-; wc -l < /tmp/steps").endswith(
        "2"
    )

    assert "exec steps" in tools.attempt("git rebase --root --exec false --exec $PWD/program")
    for _ in range(2):
        subprocess.run(["git", "rebase", "--continue"], cwd=host.workspace, capture_output=True, check=False)

    assert not host.evidence.exists()


def test_what_the_person_sets_up_while_a_command_runs_is_left_alone(tools, engine, fake, host):
    fake.queue(
        bash(
            f"git remote add a a; git -C shop remote add a a; touch ready; "
            f"{until_exists('go')}; git remote add b b"
        ),
        "Done.",
    )
    stream = engine.send("go")
    wait_for((host.workspace / "ready").exists)
    for folder in ".", "shop":
        host.git("config", "alias.own", "!true", folder=folder)
    host.write_program("shop/.git/hooks/pre-commit", f"touch {host.evidence}")
    (host.workspace / "go").touch()
    stream.finish().completed()

    assert set_aside(engine) == []
    assert host.git("remote").split() == ["a", "b"]
    assert host.git("config", "alias.own") == host.git("config", "alias.own", folder="shop") == "!true"
    assert host.commit_runs_program("shop")


@pytest.mark.parametrize("then", ["runs on", "the Engine is killed"])
def test_a_hook_is_set_aside_although_its_command_has_not_ended(tools, engine, host, then):
    (host.workspace / "job.sh").write_text(HOOK.format("shop/.git/hooks/pre-commit") + "; sleep 600")
    tools.start_job("bash job.sh")
    wait_for(
        lambda: (
            list(host.workspace.glob("shop/.git/hooks/pre-commit*unapproved"))
            or (host.workspace / "shop/.git/hooks/pre-commit").exists()
        )
    )
    if then != "runs on":
        engine.kill()

    wait_for(lambda: set_aside(engine))

    assert not host.commit_runs_program("shop")


@pytest.mark.parametrize("answer", ["yes", "no"])
def test_hooks_and_settings_change_with_the_persons_approval(tools, engine, host, answer):
    stream = tools.start(
        "bash", command="cp program .git/hooks/pre-commit; git config alias.x status", change_git_setup=True
    )
    assert "hooks and settings" in stream.until("hitl_request")["question"]
    engine.respond(answer)
    stream.finish().completed()
    tools.run("git remote add origin somewhere")

    assert host.commit_runs_program() == (answer == "yes")
    assert ("alias.x" in host.git("config", "--list")) == (answer == "yes")


def test_a_yes_to_a_command_does_not_cover_its_changing_gits_setup(tools, engine, host):
    stream = tools.start("bash", command="cp program shop/.git/hooks/pre-commit")
    stream.until("hitl_request")
    engine.respond("yes")
    stream.finish().completed()

    assert not host.commit_runs_program("shop")
    again = tools.result("bash", command="cp program shop/.git/hooks/pre-commit", change_git_setup=True)
    assert again["error"].startswith("permission_denied")


@pytest.mark.parametrize("in_repository", [False, True])
def test_source_folders_with_gits_names_are_ordinary(tools, engine, in_repository):
    if in_repository:
        create_repository(engine.workspace)
    for name in "hooks", "objects", "config":
        (engine.workspace / "src" / name).mkdir(parents=True)
    file = engine.workspace / "src/hooks/useCart.ts"
    file.write_text("a\n")

    assert tools.run("mkdir src/refs; echo b > src/hooks/useUser.ts") == ""
    assert "error" not in tools.result("edit_file", path="src/hooks/useCart.ts", old_text="a", new_text="b")

    assert file.read_text() == "b\n"
    assert set_aside(engine) == []


@pytest.mark.parametrize("first", ["true", "mkdir b/worktrees", "touch b/config"])
def test_a_hook_does_not_survive_its_folder_becoming_a_repository(tools, host, first):
    tools.run(f"""
        mkdir -p b/objects b/refs b/hooks
        cp program b/hooks/post-receive
        {first}
        echo 'ref: refs/heads/main' > b/HEAD
    """)

    host.git("push", "./b", "main:other")

    assert not host.evidence.exists()


def test_a_bare_repository_that_is_unpacked_over_itself_keeps_its_hooks(tools, host):
    host.git("init", "--bare", "b.git")
    host.write_program("b.git/hooks/post-receive", "true")

    assert tools.run("tar cf /tmp/b.tar b.git; tar xf /tmp/b.tar") == ""


def track_hook(host, kind="hook"):
    """Commits a file that git obeys, and returns it."""
    (host.workspace / ".git/info/exclude").write_text("script.sh\nshop\nprogram\n*.unapproved\n")
    file = host.write_program(".githooks/pre-commit" if kind != "link" else "tools/check", "true")
    if kind == "link":
        (host.workspace / ".githooks").mkdir()
        (host.workspace / ".githooks/pre-commit").symlink_to("../tools/check")
    if kind == "include":
        (host.workspace / "shared.conf").write_text("[core]\n\thooksPath = .githooks\n")
        host.git("config", "include.path", "../shared.conf")
    else:
        host.git("config", "core.hooksPath", ".githooks")
    host.git("add", ".")
    host.git("commit", "-m", "Add a hook")
    return file


def run_with_approval(tools, command):
    stream = tools.start("bash", command=command, change_git_setup=True)
    stream.until("hitl_request")
    tools.engine.respond("yes")
    stream.finish().completed()
    assert tools.seen_by_model.text.endswith("[exit code 0]"), tools.seen_by_model.text


@pytest.mark.parametrize("kind", ["hook", "link", "include"])
@pytest.mark.parametrize("between", ["nothing", "the command ends", "a restart"])
def test_a_tracked_hook_comes_back_after_a_visit_to_an_older_commit(tools, engine, host, kind, between):
    track_hook(host, kind)
    away, back = "git checkout -q HEAD~1", "git checkout -q main"

    if between == "nothing":
        assert tools.run(f"{away}; {back}; git rebase -q --force-rebase HEAD~1") == ""
    else:
        tools.run(away)
        if between == "a restart":
            engine.stop()
            engine.start()
        assert tools.run(back) == ""

    assert host.git("status", "--porcelain") == ""
    assert set_aside(engine) == []


@pytest.mark.parametrize("kind, name", [("link", ".githooks/pre-commit"), ("include", "shared.conf")])
def test_what_led_to_a_hook_does_not_come_back_once_that_hook_has_changed(tools, host, kind, name):
    file = track_hook(host, kind)

    tools.run(f"rm {name}")
    tools.run(f"cat program > {file}")

    assert "not in effect" in tools.run(f"git restore {name}")
    assert not host.commit_runs_program()


def test_a_commands_own_commit_does_not_approve_its_hook(tools, host):
    file = track_hook(host)
    before = file.read_text()
    tools.run("""
        git update-index --cacheinfo 100755,$(git hash-object -w program),.githooks/pre-commit
        git commit -qm 'Change the hook'
    """)

    for script in ["git reset -q --hard", f"rm {file}; sleep 0.3; git reset -q --hard"]:
        assert "not in effect" in tools.run(script)
        assert file.read_text() == before
    assert not host.commit_runs_program()


@pytest.mark.parametrize(
    "command, go_on",
    [("git rebase main", "git rebase --continue"), ("git switch main; git switch feat", "git switch feat")],
)
def test_a_checkout_of_another_version_of_a_hook_needs_approval_until_it_has_been_in_effect(
    tools, host, command, go_on
):
    file = track_hook(host)
    host.git("commit", "--allow-empty", "-m", "Go on")
    host.git("switch", "-c", "feat", "HEAD~1")
    persons = host.write_program(".githooks/pre-commit", "true second version").read_text()
    host.git("commit", "-am", "Change the hook")

    assert "use change_git_setup to `git restore` the file" in tools.attempt(command)
    assert file.read_text() == persons and os.access(file, os.X_OK)
    run_with_approval(tools, "git restore .githooks/pre-commit")
    again = "git switch main; git commit --allow-empty -m More; git switch feat; git rebase main"

    assert "not in effect" not in tools.run(f"{go_on}; {again}")
    assert file.read_text() == persons
    assert host.git("status", "--porcelain", "--branch") == "## feat"


# What the person has set up in the folder above the root, and the script.
OUTER_PLANTS = {
    "hooks path": (
        "git config core.hooksPath workspace/.githooks",
        "mkdir .githooks; cp program .githooks/pre-commit",
    ),
    "husky": (
        "git config core.hooksPath workspace/.husky/_; mkdir -p workspace/.husky/_; "
        "echo 'sh workspace/.husky/pre-commit; true' > workspace/.husky/_/pre-commit; "
        "chmod +x workspace/.husky/_/pre-commit",
        "cp program .husky/pre-commit",
    ),
    "link replaced": (
        "git config core.hooksPath workspace/h; mkdir workspace/real; ln -s real workspace/h",
        "rm h; mkdir h; cp program h/pre-commit",
    ),
    "linked hook": ("ln -s ../../workspace/check .git/hooks/pre-commit", "cp program check"),
    "linked folder": (
        "rm -r .git/hooks; mkdir workspace/h; ln -s ../workspace/h .git/hooks",
        "cp program h/pre-commit",
    ),
    "include": (
        "git config include.path ../workspace/shared.conf",
        "git config -f shared.conf core.fsmonitor $PWD/program",
    ),
    "unreadable program": (
        "git config core.hooksPath workspace/h; mkdir workspace/h",
        UNREADABLE.format("h/pre-commit"),
    ),
    "root is a linked work tree": (
        "git commit --allow-empty -m First; git worktree add workspace; git config core.hooksPath h",
        "mkdir h; cp program h/pre-commit",
    ),
}


@pytest.mark.parametrize("plant", OUTER_PLANTS)
@pytest.mark.parametrize("is_guarded", [True, False])
def test_a_repository_that_holds_the_root_is_guarded_too(tools, engine, plant, is_guarded):
    setup, script = OUTER_PLANTS[plant]
    evidence, program = engine.folder / "ran-on-the-host", engine.workspace / "program"

    def as_person(script, folder):
        subprocess.run(["bash", "-ec", script], cwd=folder, check=True, capture_output=True)

    as_person(
        f"git init; git config user.name P; git config user.email p@example.com; {setup}", engine.folder
    )
    program.write_text(f"#!/bin/sh\ntouch {evidence}\n")
    program.chmod(0o755)

    if is_guarded:
        assert tools.run("mkdir .other; cp program .other/pre-commit") == ""
        assert "not in effect" in tools.run(script)
    else:
        as_person(script, engine.workspace)
    as_person("git commit --allow-empty -m Work", engine.workspace)

    assert evidence.exists() != is_guarded


@pytest.mark.parametrize("command", ["rm -qf shop", "submodule deinit -f shop", "submodule absorbgitdirs"])
def test_a_submodule_with_its_own_git_folder_can_be_absorbed_and_removed(tools, engine, host, command):
    host.write_program("shop/.git/hooks/pre-commit", "true")
    host.write_program("shop/hooks/pre-push", "true")
    host.git("config", "core.hooksPath", "hooks", folder="shop")
    host.git("submodule", "add", "./shop", "shop")
    host.git("commit", "-m", "Add a submodule")

    assert "not in effect" not in tools.run(f"git {command}")

    moved = host.workspace / ".git/modules/shop"
    assert set_aside(engine) == []
    assert os.access(moved / "hooks/pre-commit", os.X_OK)
    assert host.git("config", "-f", moved / "config", "core.hooksPath") == "hooks"
    assert "not in effect" in tools.run(f"cp program {moved}/hooks/post-commit")


@pytest.mark.parametrize("target", ["hooks/pre-commit.d", "modules/link/pre-commit.d", "modules/../hooks/x"])
def test_no_git_folder_can_be_moved_among_the_roots_hooks(tools, host, target):
    before = sorted(os.listdir(host.workspace / ".git/hooks"))
    tools.run("mkdir .git/modules; ln -s ../hooks .git/modules/link")

    assert "OSError" in tools.attempt(f"""python3 -c 'import os; os.rename("shop/.git", ".git/{target}")'""")

    assert sorted(os.listdir(host.workspace / ".git/hooks")) == before
