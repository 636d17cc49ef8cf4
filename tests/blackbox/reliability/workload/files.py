"""Clients that work in a folder of their own: file tools and diffs, rewinds, uploads, jobs and documents."""

import re
import time
from collections import Counter

from blackbox.reliability.workload.client import Client
from blackbox.support.documents import attachment, pdf_of
from blackbox.support.processes import processes_with
from blackbox.support.replies import bash, call
from blackbox.support.rewind import tree

ENTRY = re.compile(r"entry-\d+-")


class InFolder(Client):
    def prepare(self):
        self.folder = self.engine.workspace / self.name
        self.folder.mkdir()

    @property
    def settings(self):
        return super().settings | {"roots": [self.name]}


class FileTools(InFolder):
    """The model writes files and edits a ledger, while a person writes a file of their own."""

    tools = ("write_file", "edit_file")

    def step(self):
        for file in self.folder.iterdir():
            file.unlink()
        (self.folder / "ledger").write_text("TOP\nBOTTOM\n")
        events = self.turn()

        written = {file.name: ENTRY.findall(file.read_text()) for file in self.folder.iterdir()}
        written = {name: entries for name, entries in written.items() if entries and name != "personal"}
        assert set(Counter(written.get("ledger", [])).values()) <= {2}, "an edit was halved or repeated"
        assert all(entries == [name] for name, entries in written.items() if name != "ledger"), written
        reported = ENTRY.findall(" ".join(result.get("diff", "") for result in events.results))
        assert set(reported) <= {entry for entries in written.values() for entry in entries}

        diff = self.get(f"/tasks/{self.task}/diff", message_id=events[0]["message_id"])
        added = {
            file["path"].removeprefix(f"{self.folder}/"): re.findall(r"^\+(entry.*)", file["patch"], re.M)
            for file in diff["files"]
        }
        assert "personal" not in added
        assert added == written or diff["not_shown"]
        self.counts["diffs with a gap"] += bool(diff["not_shown"])

    def work(self, token):
        entry = token.replace("token", "entry")
        (self.folder / "personal").write_text(entry)
        if self.chance.random() < 0.5:
            return call("write_file", path=entry, content=entry + "\n")
        edits = [{"old_text": mark, "new_text": f"{entry}\n{mark}"} for mark in ("TOP", "BOTTOM")]
        return call("edit_file", path="ledger", edits=edits)


class Rewinds(InFolder):
    def step(self):
        before = tree(self.folder)
        events = self.turn()
        if self.number % 4:
            self.campaign.invite_kill()
            answer = self.post(f"/tasks/{self.task}/rewind", message_id=events[0]["message_id"], force=True)
            assert (answer.status_code, tree(self.folder)) == (200, before), answer.text
            self.accepted[self.task].pop()
            self.counts["rewinds"] += 1

    def work(self, token):
        return bash(f"echo {token} >> draft; echo {token} > {token}")


class Uploads(InFolder):
    """A slow upload replaces a file whole or not at all, and leaves no part of itself behind."""

    def step(self):
        old, new = (f"Version {number}\n".encode() * 1000 for number in (self.number - 1, self.number))
        file = self.folder / "upload"

        def slowly():
            assert not file.exists() or file.read_bytes() in (old, new)
            yield new[:100]
            self.campaign.invite_kill()
            time.sleep(0.02)
            yield new[100:]

        self.persist(
            lambda: self.http.put("/files", params={"path": file}, content=slowly())
        ).raise_for_status()
        assert file.read_bytes() == new
        # A kill between two system calls can leave a whole draft.
        for draft in set(self.folder.iterdir()) - {file}:
            assert draft.read_bytes() == new
            self.counts["whole drafts left"] += 1
            draft.unlink()


class Jobs(Client):
    """Its jobs run until it stops them. The campaign checks that none outlives a killed Engine."""

    def step(self):
        self.turn()
        for job in self.get(f"/tasks/{self.task}/jobs"):
            stopped = self.request("DELETE", f"/tasks/{self.task}/jobs/{job['id']}")
            # A restart forgets all jobs.
            assert stopped.status_code == 404 or stopped.json()["status"] != "running", stopped.text
            self.counts["stopped jobs"] += job["status"] == "running" and stopped.status_code == 200
        assert processes_with(f"{self.campaign.effects_log} --quiet") == []

    def work(self, token):
        log = self.campaign.effects_log
        return call("bash", command=f"echo {token} >> {log}; tail -f -n 0 {log} --quiet >&2", background=True)


class Documents(InFolder):
    """Each turn has a new attachment, and searches a folder in which one PDF has just replaced another."""

    tools = ("file_search",)

    def step(self):
        (self.folder / "invoice.pdf").write_bytes(pdf_of(f"Invoice for the parcel P{self.number}X"))
        events = self.turn(media=[attachment("order.csv", f"order,count\nO{self.number}X,1\n".encode())])
        if events.phases[-1] == "completed":
            [result] = events.results
            assert re.findall(r"P\d+X", result["output"]) == [f"P{self.number}X"], result

    def reply(self, request, token):
        assert f"O{self.number}X" in request.text
        return call("file_search", query="parcel") if self.is_first_reply(request) else self.prose(token)
