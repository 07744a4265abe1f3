"""The command line that trains a model and writes it."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

from triage.common.errors import TriageError
from triage.dedup import model as matching
from triage.dedup import semantic
from triage.dedup.stacking import model as stacking

Train = Callable[[Path, semantic.Embedder | None, int], matching.Model | stacking.Model]


def run(parser: argparse.ArgumentParser, argv: list[str], train: Train, shipped: Callable[..., Path]) -> None:
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--output", type=Path, help="default: in place of the shipped model")
    options = parser.parse_args(argv)
    try:
        embedder = semantic.configured()
        model = train(options.corpus, embedder, options.seed)
    except TriageError as error:
        sys.exit(str(error))
    path = options.output or shipped(semantic=embedder is not None)
    model.save(path)
    print(f"Wrote model {model.version} to {path}.")
