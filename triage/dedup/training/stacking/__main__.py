"""Trains the stacker on CORPUS/{contests,web}/train and generated reports. Prints cross-validated figures."""

import argparse
import json
import sys
from functools import cache
from pathlib import Path
from random import Random

import numpy as np

from triage.dedup import semantic
from triage.dedup.engine import features_of
from triage.dedup.stacking.model import Model, shipped_path
from triage.dedup.training.command import run
from triage.dedup.training.corpus import read_training_streams
from triage.dedup.training.stacking.examples import Case, samples_from
from triage.dedup.training.stacking.learning import combined, learn
from triage.dedup.training.stacking.scoring import calibrated, cross_validated


def train(corpus: Path, embedder: semantic.Embedder | None, seed: int) -> Model:
    extract = cache(lambda document: features_of(document, embedder))
    contests, web = (read_training_streams(corpus, kind) for kind in ("contests", "web"))
    cases = [Case(sample, extract) for sample in samples_from(contests, web, Random(seed))]
    models = calibrated(cases, learn(cases, np.random.default_rng(seed)))
    for kind, found in cross_validated(cases, models).items():
        print(json.dumps({"kind": kind, **found}))
    return combined(models)


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m triage.dedup.training.stacking", description=__doc__)
    run(parser, argv, train, shipped_path)


if __name__ == "__main__":
    main(sys.argv[1:])
