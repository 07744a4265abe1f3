"""Trains on CORPUS/{contests,web}/train and generated reports, and prints cross-validated figures."""

import argparse
import json
import sys
from functools import cache
from pathlib import Path
from random import Random

import numpy as np

from triage.dedup import semantic
from triage.dedup.engine import features_of
from triage.dedup.model import Model, shipped_path
from triage.dedup.thresholds import DEFAULT_THRESHOLD
from triage.dedup.training.command import run
from triage.dedup.training.corpus import read_training_streams
from triage.dedup.training.episodes import episodes_from, replay
from triage.dedup.training.learning import background_of, figures, learn


def train(corpus: Path, embedder: semantic.Embedder | None, seed: int) -> Model:
    """A rough model comes first, so that the real one learns from groups as the engine leaves them."""
    extract = cache(lambda document: features_of(document, embedder))
    kinds = [read_training_streams(corpus, kind) for kind in ("contests", "web")]
    programs = [
        [[extract(arrival.document) for arrival in stream] for stream in kind.values()] for kind in kinds
    ]
    model = Model(background_of(*programs))
    episodes, rng = episodes_from(kinds[0], kinds[1], Random(seed)), np.random.default_rng(seed)
    for chosen, repeats in ((episodes[::5], 1), (episodes, 3)):
        examples = [example for episode in chosen for example in replay(episode, model, extract)]
        networks, chances = learn(examples, rng, repeats)
        model = Model(model.background, networks)
    for kind, found in figures(examples, chances, DEFAULT_THRESHOLD).items():
        print(json.dumps({"kind": kind, **found}))
    return model


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m triage.dedup.training", description=__doc__)
    run(parser, argv, train, shipped_path)


if __name__ == "__main__":
    main(sys.argv[1:])
