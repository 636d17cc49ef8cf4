"""What a row of the report is, and how it is measured and judged."""

import re
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path

from bench.heavy.content import Content
from bench.heavy.engine import Engine
from bench.runtime.contender import cpu_ms_of
from bench.runtime.served import MAX_HOLD_MS, hold_ms_in

# A larger brain has deeper indexes and fits less well in caches, and small figures are noisy.
GROWTH_ALLOWANCE = 2
NOISE_MS = 5
SUCCESSES = re.compile(
    r'^engine_http_requests_total\{method="(\w+)",route="(.+)",status="[23]..".* (\S+)', re.M
)


class Job(Enum):
    """How the work that is asked for grows with the size."""

    CONSTANT = 0
    LINEAR = 1


@dataclass
class Sample:
    cpu_ms: float
    hold_ms: float
    label: str


@dataclass
class Trial:
    """One row at one size. The row prepares what it needs, and does the rest inside `measured`."""

    engine: Engine
    size: int
    content: Content
    samples: list[Sample] = field(default_factory=list)
    # The routes that have answered with success while they were measured.
    routes: set[str] = field(default_factory=set)

    @contextmanager
    def measured(self, label: str = "") -> Iterator[None]:
        """What the block leaves running in the background counts too."""
        self.wait_until_idle()
        self.begin()
        yield
        cpu_ms = self.wait_until_idle() - self._began_cpu_ms
        metrics = self._scrape()
        self.samples.append(Sample(cpu_ms, hold_ms_in(metrics), label))
        risen = set(SUCCESSES.findall(metrics)) - self._successes
        self.routes |= {f"{method} {route}" for method, route, _ in risen}

    def measure(self, route: str, body: object = None) -> None:
        with self.measured():
            self.engine.send(route, body)

    def begin(self) -> None:
        """Inside `measured`, it leaves out what has happened so far."""
        self._successes = set(SUCCESSES.findall(self._scrape()))
        self._began_cpu_ms = cpu_ms_of(self.engine.process.pid)

    def restart(self, **settings: str) -> None:
        """Kills the Engine and starts it again. Inside `measured`, only the new process counts."""
        self.engine.kill()
        self.engine.start(**settings)
        self._began_cpu_ms = 0

    def wait_until_idle(self) -> float:
        """Returns the CPU time of the process."""
        pid = self.engine.process.pid
        before = -1.0
        while (now := cpu_ms_of(pid)) > before or is_working(pid):
            before = now
            time.sleep(0.03)
        return now

    def _scrape(self) -> str:
        return self.engine.send("GET /metrics").decode()


def is_working(pid: int) -> bool:
    """Whether a thread waits for a processor or for the disk."""
    threads = Path(f"/proc/{pid}/task").glob("*/stat")
    return any(thread.read_text().rpartition(") ")[2][0] in "RD" for thread in threads)


Action = Callable[[Trial], object]


@dataclass(frozen=True)
class Row:
    name: str
    job: Job
    action: Action
    # With sizes of its own, a row starts from an empty brain. Otherwise it gets the heavy user's,
    # and its size is 1 or 10.
    sizes: tuple[int, int] | None = None
    # It changes the brain so much that it runs once, and the next row gets a new copy.
    spoils: bool = False


class Rows(list[Row]):
    def add(
        self, name: str, job: Job, sizes: tuple[int, int] | None = None, spoils: bool = False
    ) -> Callable[[Action], None]:
        return lambda action: self.append(Row(name, job, action, sizes, spoils))

    def request(self, route: str, job: Job, body: object = None, note: str = "") -> None:
        """A row that is one request, and needs nothing prepared."""
        self.append(Row(f"{route}{note}", job, lambda trial: trial.measure(route, body)))


@dataclass
class Result:
    row: Row
    small: Trial
    large: Trial

    @property
    def cpu_ms(self) -> tuple[float, float]:
        return typical_cpu_ms(self.small), typical_cpu_ms(self.large)

    @property
    def longest_holds(self) -> list[Sample]:
        return [max(trial.samples, key=lambda sample: sample.hold_ms) for trial in (self.small, self.large)]

    def misses(self) -> list[str]:
        small, large = self.cpu_ms
        growth = (self.large.size / self.small.size) ** self.row.job.value
        misses = ["grows too fast"] if large > small * growth * GROWTH_ALLOWANCE + NOISE_MS else []
        holds = {
            sample.label: sample.hold_ms
            for sample in sorted(self.small.samples + self.large.samples, key=lambda sample: sample.hold_ms)
            if sample.hold_ms > MAX_HOLD_MS
        }
        return misses + [f"{label} holds {hold:.0f} ms".strip() for label, hold in holds.items()]


def typical_cpu_ms(trial: Trial) -> float:
    """The median of each label's runs, summed over the labels."""
    labels = {sample.label for sample in trial.samples}
    return sum(
        statistics.median(one.cpu_ms for one in trial.samples if one.label == label) for label in labels
    )
