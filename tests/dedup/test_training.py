import gzip
import json
from dataclasses import asdict
from random import Random

import numpy as np
import pytest

from tests.support.reports import STORY, Inbox
from triage.dedup import semantic
from triage.dedup.engine import Engine
from triage.dedup.model import Model, shipped, shipped_path
from triage.dedup.training import episodes
from triage.dedup.training.__main__ import main
from triage.dedup.training.fit import Lists, Recipe, average, fit
from triage.dedup.training.invented import PRODUCTS, invent
from triage.dedup.types import Document


def test_a_network_learns_to_rank_and_an_average_is_the_mean_of_its_parts():
    rng = np.random.default_rng(0)
    tables = rng.normal(5, 3, (600, 4, 2)).astype(np.float32)
    closeness = -abs(tables[..., 0] - tables[..., 1])
    lists = Lists.of(list(tables), list(closeness == closeness.max(axis=1, keepdims=True)), np.ones(600))
    parts = [fit(lists, np.arange(500), Recipe(8, 40, listwise=1, rate=0.03), rng) for _ in range(2)]
    logits = average(parts).logits(tables[500:])
    assert (logits.argmax(axis=1) == closeness[500:].argmax(axis=1)).mean() > 0.85
    assert np.allclose(logits, np.mean([part.logits(tables[500:]) for part in parts], axis=0), atol=1e-3)


def test_the_command_trains_a_model_that_the_engine_can_use(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(episodes, "INVENTED_PER_PRODUCT", 0)
    for kind in ("contests", "web"):
        (tmp_path / kind / "train").mkdir(parents=True)
        for product in PRODUCTS[:3]:
            arrivals = invent(product, Random(kind))[:30]
            rows = [json.dumps(asdict(each.document) | {"family": each.family}) for each in arrivals]
            (tmp_path / kind / "train" / f"{kind}-{product}.jsonl.gz").write_bytes(
                gzip.compress("\n".join(rows).encode())
            )

    main([str(tmp_path), "--output", str(tmp_path / "model.npz")])

    model = Model.load(tmp_path / "model.npz")
    assert f"Wrote model {model.version}" in capsys.readouterr().out
    inbox = Inbox([Document("1", *STORY)], Engine(model))
    assert inbox.ask(Document("2", STORY[0], STORY[1][:400])).candidates[0].member == "1"


def test_a_missing_corpus_is_named(tmp_path):
    with pytest.raises(SystemExit, match="holds no"):
        main([str(tmp_path)])


def test_a_model_whose_weights_do_not_match_its_version_is_refused(tmp_path):
    with np.load(shipped_path(semantic=False), allow_pickle=False) as arrays:
        assert str(arrays["version"]) == shipped(semantic=False).version
        np.savez(tmp_path / "model.npz", **dict(arrays) | {"bias0": arrays["bias0"] + 1})
    with pytest.raises(ValueError, match="damaged"):
        Model.load(tmp_path / "model.npz")


@pytest.mark.parametrize("files", [[], ["tokenizer.json", "model.onnx"]], ids=["empty", "damaged"])
def test_a_folder_with_no_usable_semantic_model_is_named(tmp_path, files):
    for name in files:
        (tmp_path / name).write_text("{}")
    with pytest.raises(semantic.SemanticError, match=semantic.VARIABLE):
        semantic.load(str(tmp_path))
