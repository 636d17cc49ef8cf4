"""The Engine beside its peers, and how many times leaner than each it must be."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from bench.runtime import compared
from bench.runtime.contender import Contender
from bench.runtime.peers import Claude, Codex
from bench.runtime.stage import Figures, Stage
from bench.runtime.zeroclaw import ZeroClaw

ENGINE, CODEX, CLAUDE, ZEROCLAW = "Engine", "Codex app-server", "Claude Agent SDK", "ZeroClaw"
WITH_ENCODER = "Engine with the encoder"

# Against the better of Codex and Claude, and against ZeroClaw.
TARGETS = {
    compared.FIRST_START: (7, 3),
    compared.LATER_START: (7, 3),
    compared.WARM: (5, 1),
    compared.RESIDENT: (6, 1),
    compared.ANONYMOUS: (7, 1),
    compared.CALLS: (2.5, 1.8),
    compared.BURST: (6, 1),
    compared.PACED: (3, 1),
    compared.REQUEST: (3, 1),
}


@dataclass
class Lead:
    """A peer's figure over the Engine's."""

    ratio: float
    target: float

    @property
    def is_met(self) -> bool:
        return self.ratio >= self.target


@dataclass
class Comparison:
    label: str
    # By contender.
    figures: Figures

    @property
    def leads(self) -> list[Lead]:
        """Over the better of Codex and Claude, and then over ZeroClaw if it ran."""
        rivals = [min(self.figures[CODEX], self.figures[CLAUDE]), self.figures.get(ZEROCLAW)]
        return [
            Lead(rival / self.figures[ENGINE], target)
            for rival, target in zip(rivals, TARGETS[self.label], strict=True)
            if rival is not None
        ]


def compare(stage: Stage) -> list[Comparison]:
    """ZEROCLAW and EMBEDDING_MODEL_DIR each add a contender."""
    makers: dict[str, Callable[[], Contender]] = {
        ENGINE: stage.engine,
        CODEX: lambda: Codex(stage.model.url),
        CLAUDE: lambda: Claude(stage.model.url),
    }
    if zeroclaw := os.environ.get("ZEROCLAW"):
        makers[ZEROCLAW] = lambda: ZeroClaw(stage.model.url, Path(zeroclaw).resolve())
    if encoder := os.environ.get("EMBEDDING_MODEL_DIR"):
        makers[WITH_ENCODER] = lambda: stage.engine(
            EMBEDDING_PROVIDER="local", EMBEDDING_MODEL_DIR=os.path.abspath(encoder)
        )
    by_label = compared.measure_all(stage, makers)
    return [Comparison(label, by_label[label]) for label in TARGETS]
