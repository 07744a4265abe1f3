"""Keeping a set of the queue's filters under a name."""

from triage.common.errors import Forbidden
from triage.common.text import storable
from triage.findings.actions import Action
from triage.findings.queue.models import SavedView
from triage.programs.access import Right, rights_of
from triage.programs.models import User
from triage.programs.validation import length_check, validate
from triage.workflows.change import acting


def save(*, actor: User, program_id: int, name: str, query: str, shared: bool = False) -> SavedView:
    """A name that the actor has used before is replaced. Only those who triage may share."""
    validate(SavedView(name=name), "name")
    length_check("query", query, 2000)
    with acting(actor, program_id, Right.TRIAGE if shared else Right.VIEW) as change:
        view, _ = SavedView.objects.update_or_create(
            program=change.program,
            user=actor,
            name=storable(name),
            defaults={"query": storable(query), "shared": shared},
        )
        change.record(Action.VIEW_SAVED, view=view.pk, shared=shared)
    return view


def delete(*, actor: User, view_id: int) -> None:
    view = SavedView.objects.get_visible(actor, pk=view_id)
    with acting(actor, view.program_id, Right.VIEW) as change:
        if view.user_id != actor.pk and Right.MANAGE not in rights_of(actor, change.program):
            raise Forbidden("A shared view is deleted by whoever saved it, or by a lead.")
        view.delete()
        change.record(Action.VIEW_DELETED, view=view_id)
