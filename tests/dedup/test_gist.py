from dataclasses import replace

import numpy as np
import pytest

from tests.support.reports import STORY
from tests.support.words import unique_text
from triage.dedup.engine import Engine
from triage.dedup.features import CHANNEL_SHIFT, GIST_TERMS, Channel, extract
from triage.dedup.gist import Gists, nearness
from triage.dedup.signals import DETAIL_COLUMNS
from triage.dedup.types import Document
from triage.dedup.weighting import Rarity


def near(report, *groups):
    gists, rows, row = Gists(), [], 0
    for group in groups:
        rows.append(range(row, row + len(group)))
        for member in group:
            features = extract(member if isinstance(member, Document) else Document("m", member))
            gists.put(row, features.terms, features.weights)
            row += 1
    features = extract(report if isinstance(report, Document) else Document("r", report))
    return nearness(features.terms, features.weights, rows, gists, Rarity())


def test_a_group_is_as_near_as_what_its_members_agree_on():
    found = near(
        "kiln glaze", ["kiln glaze cobalt slate", "kiln glaze amber birch"], ["kiln glaze fern moss"]
    )
    assert found.closeness[:, 0] == pytest.approx([(2 / 3) ** 0.5, 0.5**0.5], abs=1e-4)
    assert found.cohesion[:, 0] == pytest.approx([0.5, 0], abs=1e-4)
    assert found.kinship == pytest.approx(np.array([[0, 3**-0.5], [3**-0.5, 0]]), abs=1e-4)


def test_advice_says_more_than_pasted_code():
    advised = Document("a", "Cobalt", "## Recommendation\nkiln glaze")
    pasted = Document("b", "Cobalt", "```\nkiln glaze\n```")
    by_advice, by_code = near("kiln glaze", [advised], [pasted]).closeness[:, 0]
    assert by_advice > 2 * by_code


def test_two_names_for_one_class_agree():
    same, other = near("IDOR", ["BOLA"], ["XSS"]).closeness[:, 0]
    assert same > 0.5 > other


def test_a_long_report_keeps_its_title_and_an_empty_one_is_near_nothing():
    long = Document("a", "Kiln glaze", " ".join(unique_text(number) for number in range(40)))
    assert (extract(long).terms >> CHANNEL_SHIFT == Channel.GIST).sum() == GIST_TERMS
    found = near("kiln glaze", [long], [""])
    assert found.closeness[0, 0] > 0 == found.closeness[1, 0]
    assert np.isfinite(np.hstack(near("", [long], ["", ""]))).all()


def test_the_core_columns_end_with_the_programs_and_twelve_of_meaning():
    engine, report = Engine(), Document("a", *STORY)
    engine.add(engine.extract(report), group="a", confirmed=True)
    inputs = engine.measure(engine.extract(replace(report, id="b"))).inputs
    assert inputs.table[:, -DETAIL_COLUMNS - 14 : -DETAIL_COLUMNS - 12] == pytest.approx(inputs.program)
