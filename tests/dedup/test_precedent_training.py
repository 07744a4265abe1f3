import gzip
import json

import numpy as np
import pytest

from tests.dedup.test_precedent import INFORMATIVE, KINDS, SERIOUS
from triage.dedup.precedent import Verdict, claim_of
from triage.dedup.precedent.model import rows_of
from triage.dedup.text import stems
from triage.dedup.training.precedent.__main__ import main
from triage.dedup.training.precedent.replay import read_outcomes, replay


@pytest.fixture
def corpus(tmp_path):
    """Each program has the same claims, and its own product in every title and body."""
    states = ["program,id,state"]
    for kind, product in [("web", "garden"), ("web", "castle"), ("web", "harbor"), ("contests", "meadow")]:
        rows = [
            {"program": product, "id": str(at), "family": "001-H" if at else None}
            | {"title": f"{product}: {title}", "body": f"Kindly see {product}. {body}"}
            for at, (title, body) in enumerate(KINDS["mail"] + KINDS["header"] + SERIOUS)
        ]
        (folder := tmp_path / kind / "train").mkdir(parents=True, exist_ok=True)
        with gzip.open(folder / f"{product}.jsonl.gz", "wt") as file:
            file.writelines(f"{json.dumps(row)}\n" for row in [*rows, rows[0] | {"id": "CVE-1"}])
        states += [
            f"{product},{at},{state}" for at, state in enumerate(["informative", "duplicate", "resolved"])
        ]
    (tmp_path / "web" / "outcomes.csv").write_text("\n".join(states))
    return tmp_path


def test_training_weighs_a_kind_of_flaw_above_a_product_and_a_form(corpus):
    main([str(corpus), "--output", str(corpus / "model.npz")])

    with np.load(corpus / "model.npz", allow_pickle=False) as model:
        flaw, product, form = model["word_weights"][rows_of(stems("SPF garden kindly"))].tolist()
    assert flaw > 2 * max(product, form)
    with pytest.raises(SystemExit, match="holds no"):
        main([str(corpus / "web")])


def test_duplicates_and_unknown_outcomes_have_no_verdict_and_advisories_are_left_out(corpus):
    web, contest = (
        read_outcomes(corpus / "web/train")["garden"],
        read_outcomes(corpus / "contests/train")["meadow"],
    )

    assert [each.verdict for each in web] == [INFORMATIVE, None, Verdict(True), *[None] * 10]
    assert [each.verdict for each in contest[:2]] == [
        Verdict(False, "not_applicable"),
        Verdict(True, severity="high"),
    ]


def test_a_replayed_verdict_is_known_only_after_25_more_reports():
    answers = replay([claim_of(*KINDS["mail"][0])] * 29, [INFORMATIVE, None, *[INFORMATIVE] * 27])

    assert [[case.id for case in found.cases] for found, _ in answers] == [[]] * 25 + [[0], [0], [2, 0]]
