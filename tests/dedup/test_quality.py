"""Guards the shipped models on an invented stream that they were not trained on.

The floors are a report or two under the figures in docs/matching.md.
"""

from random import Random

import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

from tests.support.reports import INVENTED
from triage.dedup import semantic
from triage.dedup.engine import Engine
from triage.dedup.stacking import Backlog, Group
from triage.dedup.thresholds import DEFAULT_THRESHOLD
from triage.dedup.training.corpus import Arrival, Episode, read_stream
from triage.dedup.training.episodes import replay
from triage.dedup.training.learning import figures
from triage.dedup.training.stacking import scoring
from triage.dedup.training.variants import edited_copy

ARRIVALS = read_stream(INVENTED, "invented")


def measured(arrivals):
    engine = Engine()
    examples = replay(Episode("kiln", arrivals, reviewed=True), engine.model, engine.extract)
    return figures(
        examples, [engine.model.probabilities(each.inputs) for each in examples], DEFAULT_THRESHOLD
    )


def textbook_recall():
    """recall@1 of the nearest earlier report by TF-IDF cosine."""
    texts = [f"{each.document.title}\n{each.document.body}" for each in ARRIVALS]
    vectors = TfidfVectorizer(stop_words="english", sublinear_tf=True).fit_transform(texts)
    cosines, families = (vectors @ vectors.T).toarray(), [each.family for each in ARRIVALS]
    repeats = [at for at, family in enumerate(families) if family and family in families[:at]]
    return sum(families[cosines[at, :at].argmax()] == families[at] for at in repeats) / len(repeats)


def test_duplicates_are_suggested_and_no_original_is_buried():
    found = measured(ARRIVALS)["invented"]
    assert found["recall@1"] >= max(0.52, 2 * textbook_recall())
    assert found["recall@5"] >= 0.87
    assert found["buried_originals"] <= 0.025


def test_nine_in_ten_edited_copies_are_linked_in_a_program_with_no_duplicates():
    distinct, rng = list({each.family: each for each in ARRIVALS if each.family}.values()), Random(0)
    copies = [
        Arrival(edited_copy(each.document, rng), each.family, "copy", probe=True) for each in distinct * 3
    ]
    assert measured(distinct + copies)["copy"]["link_coverage"] >= 0.9


@pytest.fixture(scope="module")
def minilm():
    """The model's name, once it is downloaded. Inside a test, nothing may leave the machine."""
    name = "Xenova/all-MiniLM-L6-v2"
    try:
        semantic.load(name)
    except semantic.SemanticError as error:
        pytest.skip(str(error))
    return name


def test_the_semantic_extra_suggests_more(minilm, monkeypatch):
    monkeypatch.setenv(semantic.VARIABLE, minilm)
    found = measured(ARRIVALS)["invented"]
    assert found["recall@1"] >= 0.55
    assert found["recall@5"] >= 0.9
    assert found["buried_originals"] <= 0.025


def test_with_the_semantic_extra_reworded_duplicates_cost_few_screens(minilm, monkeypatch):
    monkeypatch.setenv(semantic.VARIABLE, minilm)
    engine = Engine()
    features = [engine.extract(each.document) for each in ARRIVALS]
    stacks = Backlog(features).stacks([Group(each.id, (each.id,)) for each in features], sequential=True)
    families = {each.document.id: each.family for each in ARRIVALS if each.family}
    assert scoring.figures(scoring.count(stacks, families))["screens"] <= 1.35
