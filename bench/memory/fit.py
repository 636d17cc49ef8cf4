"""Fits the weights in data/ranking.json to the signals that the Engine itself computes."""

import argparse
import json
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from bench.memory.harness import REPOSITORY, running_engine
from bench.memory.trials import Brain, Trial, read_brains, trial_arguments

Array: TypeAlias = NDArray[Any]
Weights: TypeAlias = dict[str, float]

SHORTLIST = 100
KEYWORDS = ["keywords", "keywords_nearby", "keywords_asked", "keywords_in_task"]
WORDS = ["words", "words_nearby", "words_asked", "words_in_task"]
SIMILARITY = ["similarity", "similarity_nearby", "similarity_asked", "similarity_in_task"]
MESSAGE = ["speaker", "date", "week_after", "length", "question"]
STATEMENT = ["implied_speaker", "length", "question"]
STORE = ["speaker", "store_similarity", "store_size"]


@dataclass(frozen=True)
class Ranking:
    """The mode of its searches, and the signals of its three sums."""

    mode: str
    score: list[str]
    request: list[str]
    relevance: list[str]


RANKINGS = {
    "keywords": Ranking("keyword", KEYWORDS + MESSAGE, ["best_keyword", *STATEMENT], []),
    "vectors": Ranking(
        "hybrid",
        KEYWORDS + SIMILARITY + MESSAGE,
        ["similarity", *STATEMENT],
        ["similarity", *STORE],
    ),
    "word_vectors": Ranking(
        "hybrid",
        [*KEYWORDS, *WORDS, "similarity", "similarity_asked", *MESSAGE],
        ["similarity", "best_word", *STATEMENT],
        ["similarity", *STORE],
    ),
}
# The data has too few cases of these, so they are set by what a user expects.
SET_SCORE = {"all_keywords": 2.0, "confidence": 1.5}
SET_RELEVANCE = {"keyword_share": 1.5, "all_keywords": 4.0, "asked_for_date": 20.0}
# A needless memory costs little in a small store. That is a choice, so it is added after the fit.
NEW_USER_RELEVANCE = {"about_new_user": 2.5}
IMPLIED_SPEAKER_SHARE = 0.75
# Keywords cannot tell a request from an unrelated message, so this is set too. It takes half of the keywords,
# or a quarter and the speaker.
KEYWORD_RELEVANCE = {"keyword_share": 8.0, "speaker": 2.0, "constant": -4.0}

SCORE_PENALTY = 20
RELEVANCE_PENALTY = 1e-3
# Leaving out a memory that matters is taken to be this many times worse than bringing some that do not.
COST_OF_A_MISS = 3


@dataclass(frozen=True)
class Shortlist:
    fold: int
    mode: str
    trial: Trial
    signals: list[Weights]
    is_evidence: list[bool]


def fill_and_search(
    arguments: argparse.Namespace, brain: Brain, folder: Path
) -> tuple[list[str], list[Shortlist]]:
    """Returns the ids of the brain's episodes, and its trials' shortlists, which depend on no weight."""
    shortlists = []
    with running_engine(arguments, folder / brain.name, EMBEDDING_PROVIDER="local") as engine:
        ids = engine.remember(brain.turns)
        # Recall treats these two kinds by rules of their own.
        for trial in (trial for trial in brain.trials if trial.kind not in ("small talk", "follow-up")):
            evidence = {ids[position] for position in trial.evidence}
            for mode in ("keyword", "hybrid"):
                if hits := engine.search(
                    trial.text, mode=mode, scope=trial.scope, limit=SHORTLIST, explain=True
                ):
                    signals = [hit["signals"] for hit in hits]
                    shortlists.append(
                        Shortlist(brain.fold, mode, trial, signals, [hit["id"] in evidence for hit in hits])
                    )
    return ids, shortlists


def tabulate(shortlists: list[Shortlist], names: list[str], fixed: Weights) -> tuple[Array, Array]:
    """The signals by query, hit and name, and what the set weights add. An empty place gets -inf."""
    signals = np.zeros((len(shortlists), SHORTLIST, len(names)))
    offsets = np.full((len(shortlists), SHORTLIST), -np.inf)
    for row, shortlist in enumerate(shortlists):
        for place, hit in enumerate(shortlist.signals):
            signals[row, place] = [hit.get(name, 0) for name in names]
            offsets[row, place] = sum(weight * hit.get(name, 0) for name, weight in fixed.items())
    return signals, offsets


def fit_order(shortlists: list[Shortlist], names: list[str]) -> Weights:
    """Minimises a softmax loss over each shortlist, with a ridge penalty, by Newton's method."""
    signals, offsets = tabulate(shortlists, names, SET_SCORE)
    wanted = np.zeros_like(offsets)
    for row, shortlist in enumerate(shortlists):
        wanted[row, : len(shortlist.signals)] = np.array(shortlist.is_evidence) / len(
            shortlist.trial.evidence
        )
    penalty = SCORE_PENALTY * np.diag(signals[np.isfinite(offsets)].var(axis=0) + 1e-9)
    mass = wanted.sum(axis=1)
    weights = np.zeros(len(names))
    for _ in range(20):
        scores = signals @ weights + offsets
        shares = np.exp(scores - scores.max(axis=1, keepdims=True))
        shares /= shares.sum(axis=1, keepdims=True)
        centred = signals - np.einsum("qh,qhs->qs", shares, signals)[:, None]
        gradient = penalty @ weights - np.einsum("qh,qhs->s", wanted, centred)
        weighed = (centred * np.sqrt(shares * mass[:, None])[..., None]).reshape(-1, len(names))
        weights -= np.linalg.solve(weighed.T @ weighed + penalty, gradient) / 2
    return dict(zip(names, weights.tolist(), strict=True)) | SET_SCORE


def fit_relevance(shortlists: list[Shortlist], names: list[str]) -> Weights:
    """A logistic regression on each query's most relevant hit: does the query call for memory at all?"""
    signals, offsets = tabulate(shortlists, [*names, "constant"], SET_RELEVANCE)
    calls = np.array([bool(shortlist.trial.evidence) for shortlist in shortlists])
    sizes = Counter(shortlist.trial.kind for shortlist in shortlists)
    counts = np.array([1 / sizes[shortlist.trial.kind] for shortlist in shortlists])
    counts /= np.where(calls, counts[calls].sum(), counts[~calls].sum()) * 2
    # The variance of the constant is 0, so it has no penalty.
    penalty = RELEVANCE_PENALTY * np.diag(signals[np.isfinite(offsets)].var(axis=0))
    weights = np.zeros(len(names) + 1)
    weights[0] = 0.1
    rows = np.arange(len(shortlists))
    for _ in range(40):
        best = (signals @ weights + offsets).argmax(axis=1)
        chosen = signals[rows, best]
        chances = 1 / (1 + np.exp(-(chosen @ weights + offsets[rows, best])))
        gradient = chosen.T @ (counts * (chances - calls)) + penalty @ weights
        curvature = (chosen.T * counts * chances * (1 - chances)) @ chosen + penalty
        weights -= np.linalg.solve(curvature, gradient) / 2
    weights[-1] += np.log(COST_OF_A_MISS)
    return dict(zip([*names, "constant"], weights.tolist(), strict=True)) | SET_RELEVANCE | NEW_USER_RELEVANCE


def fit_ranking(shortlists: list[Shortlist], ranking: Ranking) -> dict[str, Weights]:
    searched = [shortlist for shortlist in shortlists if shortlist.mode == ranking.mode]
    questions = [shortlist for shortlist in searched if shortlist.trial.kind == "LoCoMo"]
    requests = [shortlist for shortlist in searched if shortlist.trial.kind == "PrefEval"]
    # The questions only name speakers, and the requests only imply them.
    score = fit_order(questions, ranking.score)
    score["implied_speaker"] = score["speaker"] * IMPLIED_SPEAKER_SHARE
    request = fit_order(requests, ranking.request)
    request["speaker"] = request["implied_speaker"] / IMPLIED_SPEAKER_SHARE
    relevance = (
        fit_relevance(searched, ranking.relevance) if ranking.relevance else SET_RELEVANCE | KEYWORD_RELEVANCE
    )
    sums = {"score": score, "request": request, "relevance": relevance}
    return {name: {signal: round(weight, 2) for signal, weight in sums[name].items()} for name in sums}


def fit(shortlists: list[Shortlist]) -> dict[str, dict[str, Weights]]:
    return {name: fit_ranking(shortlists, ranking) for name, ranking in RANKINGS.items()}


def main() -> None:
    parser = trial_arguments(__doc__)
    parser.add_argument("--output", type=Path, default=REPOSITORY / "data/ranking.json")
    arguments = parser.parse_args()
    shortlists = []
    with tempfile.TemporaryDirectory() as folder:
        for brain in read_brains(arguments):
            shortlists += fill_and_search(arguments, brain, Path(folder))[1]
    arguments.output.write_text(json.dumps(fit(shortlists), indent=2) + "\n")


if __name__ == "__main__":
    main()
