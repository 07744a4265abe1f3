import re

from tests.support.installation import ROOT
from triage.findings.actions import Action, Trait
from triage.workflows.change import begin
from triage.workflows.undo import can_undo


def source():
    files = [*(ROOT / "triage").rglob("*.py"), *(ROOT / "templates").rglob("*.html")]
    kept = (file for file in files if "migrations" not in file.parts)
    return {file.relative_to(ROOT).as_posix(): file.read_text() for file in kept}


def test_no_code_matches_an_action_by_its_spelling():
    spelled = "|".join(f'"{re.escape(action)}"' for action in Action)
    pattern = re.compile(
        rf"{spelled}|action__(i?starts|i?ends|i?regex|i?contains)|\.action\.(starts|ends)with"
    )
    assert [name for name, text in source().items() if pattern.search(text)] == ["triage/findings/actions.py"]


def test_every_trait_is_declared_by_an_action_and_acted_on():
    text = " ".join(source().values())
    assert [trait for trait in Trait if not Action.having(trait) or f"Trait.{trait.name}" not in text] == []


def test_an_outside_scripts_own_action_is_stored_and_nothing_follows(kiln):
    finding = kiln.finding()
    with begin(kiln.program.pk, kiln.lead) as change:
        change.record("scanner.ran", finding=change.finding(finding.pk))
    assert (finding.events.last().action, can_undo(change)) == ("scanner.ran", False)
    assert kiln.client(kiln.lead).get(f"/p/kiln/findings/{finding.pk}/").status_code == 200
