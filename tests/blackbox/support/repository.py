"""The example that the README opens with, in a real git repository."""

import os
import subprocess
import time

REQUEST = "Find the latest commit on the main branch and summarize what changed"
SUBJECT = "Greet the world in French"
COMMAND = "git log -1 --stat main"


def create_repository(folder):
    def git(*arguments, days_ago=0):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        date = f"{int(time.time()) - days_ago * 86_400} +0000"
        env = os.environ | {"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date}
        subprocess.run(["git", *identity, *arguments], cwd=folder, env=env, check=True, capture_output=True)

    git("init", "--initial-branch=main")
    for greeting, subject, days_ago in [("hello", "Add a greeting", 10), ("bonjour", SUBJECT, 0)]:
        (folder / "greeting.txt").write_text(greeting + "\n")
        git("add", ".")
        git("commit", "-m", subject, days_ago=days_ago)
