import gzip
import json
from dataclasses import asdict
from random import Random

import numpy as np
import pytest

from triage.dedup.features import extract
from triage.dedup.stacking import Backlog, Group, Stack
from triage.dedup.stacking.model import Model, shipped_path
from triage.dedup.training.invented import invent
from triage.dedup.training.stacking import examples, learning, scoring
from triage.dedup.training.stacking.__main__ import main
from triage.dedup.training.stacking.examples import Examples


def stack(names, nearby=""):
    return Stack(list(names), None, list(names), dict.fromkeys(names, 1.0), list(nearby), [])


def test_the_figures_of_a_worked_example():
    families = dict(zip("abcdefg", "1112233", strict=True)) | {"h": "4"}
    stacks = [stack("abh", nearby="c"), stack("de?"), stack("c"), stack("f"), stack("g")]
    found = scoring.figures(scoring.count(stacks, families))
    expected = {"coverage": 0.5, "precision": 0.6667, "hidden": 0.25, "screens": 1.25}
    assert {name: found[name] for name in expected} == expected


def test_a_fitted_network_gives_probabilities_as_plain_arrays():
    rng = np.random.default_rng(0)
    table = rng.normal(5, 3, (4000, 2)).astype(np.float32)
    same = abs(table[:, 0] - table[:, 1]) < 2
    network = learning.fit(Examples(table, same, np.ones(4000)), learning.Recipe(16, 600, 0.001), rng)
    assert ((network.probabilities(table) > 0.5) == same).mean() > 0.85
    assert np.allclose(learning.average([network] * 2).probabilities(table), network.probabilities(table))


def test_the_command_trains_a_model_that_the_engine_can_use(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(examples, "DRAWS_PER_PRODUCT", 0)
    monkeypatch.setattr(examples, "_TINY_SIZES", (1,))
    for name in ("PAIRS", "LINKS"):
        monkeypatch.setattr(learning, name, learning.Recipe(4, 20, 0.03))
    for kind, product in (("contests", "shop"), ("web", "devices")):
        (tmp_path / kind / "train").mkdir(parents=True)
        arrivals = invent(product, Random(0))[:30]
        rows = [json.dumps(asdict(each.document) | {"family": each.family}) for each in arrivals]
        (tmp_path / kind / "train" / f"{product}.jsonl.gz").write_bytes(
            gzip.compress("\n".join(rows).encode())
        )

    main([str(tmp_path), "--output", str(tmp_path / "model.npz")])

    model = Model.load(tmp_path / "model.npz")
    assert f"Wrote model {model.version}" in capsys.readouterr().out
    features = [extract(each.document) for each in arrivals]
    assert Backlog(features, model).stacks([Group(each.id, (each.id,)) for each in features])


def test_a_missing_corpus_is_named(tmp_path):
    with pytest.raises(SystemExit, match="holds no"):
        main([str(tmp_path)])


@pytest.mark.parametrize("semantic", [False, True])
def test_a_model_whose_weights_do_not_match_its_version_is_refused(tmp_path, semantic):
    with np.load(shipped_path(semantic=semantic), allow_pickle=False) as arrays:
        np.savez(tmp_path / "model.npz", **dict(arrays) | {"pairs.bias": arrays["pairs.bias"] + 1})
    with pytest.raises(ValueError, match="damaged"):
        Model.load(tmp_path / "model.npz")
