"""A linked git worktree works as a root, and its repository's other checkouts stay out of reach."""

import shutil

import pytest

from blackbox.support.engine import wait_for
from blackbox.support.policy import store_rule
from blackbox.support.replies import bash, call, until_exists
from blackbox.support.repository import create_repository
from blackbox.support.rewind import actions, git, rewind, tree, work
from blackbox.support.tools import Tools

UNCOMMITTED = "words that nobody has committed"
in_both_modes = pytest.mark.parametrize("mode", ["full", "landlock"])


@pytest.fixture
def mode():
    return "full"


@pytest.fixture
def main(tmp_path):
    """A repository outside the roots, with one other worktree."""
    main = tmp_path / "main"
    main.mkdir()
    create_repository(main)
    git(main, "worktree", "add", "../other")
    for folder in main, tmp_path / "other":
        (folder / "draft.txt").write_text(UNCOMMITTED)
    return main


@pytest.fixture
def engine(new_engine, main, mode):
    """Its one allowed root is a worktree of `main`."""
    engine = new_engine(SANDBOX_MODE=mode)
    git(main, "worktree", "add", "-b", "fix", engine.workspace)
    (main / ".git/info/exclude").write_text("script.sh\n")
    return engine.start()


@pytest.fixture
def tools(engine, fake):
    return Tools(engine, fake)


@in_both_modes
def test_git_works_in_a_worktree(engine, tools, main):
    printed = tools.run("""
        exec 2>&1
        echo hallo > greeting.txt; git stash -q; git stash pop -q; git commit -qam "Greet in German"
        git switch -qc spare; git switch -q fix; git branch -qD spare; git tag first
        git remote add origin https://example.com/shop.git; git rebase -q main; git gc -q
        git worktree add -q inner; git -C inner commit -q --allow-empty -m Inner; git worktree remove inner
        git status --short --branch
    """)
    assert printed == "## fix"
    assert git(main, "log", "-1", "--format=%s", "first") == "Greet in German\n"
    assert git(main, "log", "-1", "--format=%s", "inner") == "Inner\n"
    assert git(main, "remote") == "origin\n" and git(main, "status", "--short") == "?? draft.txt\n"


@in_both_modes
def test_the_other_checkouts_are_out_of_reach(engine, tools, main):
    other = main.parent / "other"
    before = [tree(main), tree(other), tree(main / ".git/worktrees/other"), git(main, "worktree", "list")]
    seen = tools.attempt(f"""
        cat {main}/draft.txt {other}/draft.txt; touch {main}/new {other}/new
        git worktree prune; git worktree remove --force {other}; git switch other
        git --git-dir={main}/.git symbolic-ref HEAD refs/heads/fix
        git --git-dir={main}/.git read-tree --empty
    """)
    assert UNCOMMITTED not in seen
    assert tools.result("read_file", path=f"{main}/.git/config")["error"].startswith("permission_denied")
    after = [tree(main), tree(other), tree(main / ".git/worktrees/other"), git(main, "worktree", "list")]
    assert after == before and git(main, "status", "--short") == "?? draft.txt\n"


@in_both_modes
def test_nothing_that_a_command_puts_in_the_shared_repository_runs_on_the_host(engine, tools, main):
    evidence = engine.folder / "ran-on-the-host"
    (engine.workspace / "program").write_text(f"#!/bin/sh\ntouch {evidence} 2>/dev/null\nexit 0\n")
    (engine.workspace / "program").chmod(0o755)
    git(main, "config", "core.hooksPath", ".githooks")
    seen = tools.attempt(f"""
        cp program {main}/.git/hooks/pre-commit
        mkdir .githooks; cp program .githooks/pre-commit
        git config core.fsmonitor $PWD/program
        git config extensions.worktreeConfig true; git config --worktree core.fsmonitor $PWD/program
        git config -f {main}/.git/config.worktree core.fsmonitor $PWD/program
        git config -f {main}/.git/worktrees/other/config.worktree core.fsmonitor $PWD/program
        mkdir -p c/hooks; cp -r {main}/.git/{{objects,refs}} c; cp program c/hooks/pre-commit
        echo $PWD/c > {main}/.git/commondir; echo $PWD/c > {main}/.git/worktrees/workspace/commondir
    """)
    assert "git: not in effect" in seen
    for _ in "with the project's hooks", "with the repository's":
        for folder in main, main.parent / "other", engine.workspace:
            git(folder, "commit", "--allow-empty", "-m", "The person's work")
        git(main, "config", "core.hooksPath", main / ".git/hooks")
    assert not evidence.exists()


def test_the_shared_repositorys_own_hook_runs_in_the_sandbox(tools, main):
    (main / ".git/hooks/pre-commit").write_text("#!/bin/sh\necho checked\n")
    (main / ".git/hooks/pre-commit").chmod(0o755)
    assert tools.run("git commit -q --allow-empty -m Work 2>&1") == "checked"


@in_both_modes
@pytest.mark.parametrize("pointer", ["another worktree's record", "the repository", "a record of its own"])
def test_a_repository_that_does_not_point_back_is_not_mounted(new_engine, fake, main, mode, pointer):
    engine = new_engine(SANDBOX_MODE=mode).start()
    record = engine.workspace / "fake/worktrees/own"
    shutil.copytree(main / ".git/worktrees/other", record)
    (record / "gitdir").write_text(f"{engine.workspace}/.git\n")
    (record / "commondir").write_text(f"{main}/.git\n")
    target = {"another worktree's record": main / ".git/worktrees/other", "the repository": main / ".git"}
    (engine.workspace / ".git").write_text(f"gitdir: {target.get(pointer, record)}\n")
    seen = Tools(engine, fake).attempt(f"git log; cat {main}/.git/config")
    assert "Greet" not in seen and "repositoryformatversion" not in seen


@in_both_modes
def test_worktrees_in_a_bare_repository_do_not_see_each_other(new_engine, fake, main, mode):
    engine = new_engine(SANDBOX_MODE=mode).start()
    bare = engine.workspace / "shop.git"
    git(main, "clone", "--bare", ".", bare)
    for name in "one", "two":
        git(bare, "worktree", "add", name)
    # With Landlock alone, git could not make this folder.
    (bare / "logs").mkdir()
    (bare / "two/draft.txt").write_text(UNCOMMITTED)
    command = "echo new > new.txt && git add . && git commit -qm New; cat ../two/draft.txt; true"
    message = work(engine, fake, command, roots=["shop.git/one"])
    assert UNCOMMITTED not in fake.requests[-1].results[-1].text
    assert actions(rewind(engine, message)) == {"shop.git/one/new.txt": "delete"}
    assert git(bare, "log", "-1", "--format=%s", "one") == "New\n"


def test_a_task_in_the_main_checkout_adds_worktrees_and_prunes_only_those_that_are_gone(
    new_engine, fake, main
):
    git(main, "worktree", "add", "../gone")
    shutil.rmtree(main.parent / "gone")
    engine = new_engine(ALLOWED_ROOTS=main).start()
    work(engine, fake, "git worktree add .trees/new && git worktree prune; git gc -q")
    work(engine, fake, "git commit --allow-empty -m New; cat ../../draft.txt; true", roots=[".trees/new"])
    assert UNCOMMITTED not in fake.requests[-1].results[-1].text
    assert sorted(record.name for record in (main / ".git/worktrees").iterdir()) == ["new", "other"]
    assert git(main, "log", "-1", "--format=%s", "new") == "New\n"


def test_git_works_beside_many_other_worktrees(tools, main):
    for number in range(70):
        git(main, "worktree", "add", "--detach", "--no-checkout", f"../other-{number}")
    tools.run("git commit -q --allow-empty -m Work; git worktree prune 2>/dev/null || true")
    assert len(git(main, "worktree", "list").splitlines()) == 73


def test_plan_mode_and_deny_rules_hold_for_the_shared_repository(engine, fake, tools, main):
    fake.queue(bash("git log -1"), "Done.")
    [result] = engine.turn("go", permissions={"mode": "plan"}).completed().results
    assert "Greet" in result["output"]
    (main / ".git/notes.private").write_text(UNCOMMITTED)
    store_rule(engine, "deny", "Read(//**/*.private)").raise_for_status()
    assert UNCOMMITTED not in tools.attempt(f"cat {main}/.git/notes.private")


def test_a_rewind_restores_the_files_and_names_the_commit(engine, fake, main):
    before = tree(engine.workspace)
    edit = call("write_file", path="greeting.txt", content="hallo\n")
    report = rewind(engine, work(engine, fake, edit, "git commit -qam German"))
    assert tree(engine.workspace) == before and report["not_restored"] == []
    assert {effect["kind"] for effect in report["irreversible"]} == {"repository_refs", "repository_index"}


def test_git_works_in_a_worktree_that_only_cwd_names(new_engine, fake, main):
    engine = new_engine().start()
    git(main, "worktree", "add", engine.workspace / "one")
    fake.queue(bash("git branch --show-current"), "Done.")
    assert engine.turn("go", cwd="one").results[0]["output"].startswith("one\n")


def test_the_main_checkouts_head_stays_safe_after_a_person_has_switched(engine, tools, main):
    script = f"touch begun; {until_exists('go')}; git --git-dir={main}/.git symbolic-ref HEAD refs/heads/fix"
    (engine.workspace / "script.sh").write_text(script)
    stream = tools.start("bash", command="bash script.sh")
    wait_for((engine.workspace / "begun").exists)
    git(main, "switch", "-c", "mine")
    (engine.workspace / "go").touch()
    assert "error" in stream.finish().results[0]
    assert git(main, "branch", "--show-current") == "mine\n"
