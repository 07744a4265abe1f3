"""Why an award cannot be approved or paid yet."""

from collections.abc import Collection

from django.db.models import Case, CharField, Q, QuerySet, Value, When
from django.db.models.expressions import F
from django.db.models.functions import Coalesce

from triage.common.errors import Conflict
from triage.findings.models import Report
from triage.payouts.models import Award, Difference, Payment

PAYEE = Coalesce("reporter__payee_link__payee", "reporter__same_as__payee_link__payee")
HAS_HELD_PAYEE = Q(reporter__payee_link__payee__held=True) | Q(
    reporter__payee_link=None, reporter__same_as__payee_link__payee__held=True
)
PROVISIONAL = "Its amount is provisional until a lead settles the round."
PAYEE_HELD = "Its payee was changed, and a second person has to release the change."
PAID_LATE = "An earlier batch paid it after all."
SUSPECTED = "A second payment may have left for its report. Someone has to say whether it did."


def paid_late() -> QuerySet[Payment]:
    """Payments whose money left after the award that they were `meant_for` had moved on."""
    return Payment.objects.filter(meant_for__isnull=False, state=Payment.State.PAID)


def with_blockers(awards: QuerySet[Award], *, states: Collection[str] = Award.UNPAID) -> QuerySet[Award]:
    """Annotate each award in `states` with `blocker`: a sentence that names no finding or person, if any."""
    suspected = Payment.objects.filter(state=Payment.State.SUSPECTED)
    overpaid = Difference.objects.filter(state=Difference.State.OPEN, paid__gt=F("due"))
    unconfirmed = Q(report__link=Report.Link.AUTOMATIC) | Q(
        report__finding__original__link=Report.Link.AUTOMATIC
    )
    causes = (
        (~Q(state__in=states), ""),
        (Q(report__in=suspected.values("award__report")), SUSPECTED),
        (Q(round__isnull=False, round__settled_at=None), PROVISIONAL),
        (unconfirmed, "It depends on an automatic link that nobody has checked yet."),
        (
            Q(kind=Award.Kind.BOUNTY, report__finding__in=overpaid.values("award__report__finding")),
            "An overpayment for the same finding awaits a decision.",
        ),
        # No recount cancels a bonus.
        (Q(kind=Award.Kind.BONUS, pk__in=paid_late().values("meant_for")), f"{PAID_LATE} Cancel it."),
        (HAS_HELD_PAYEE, PAYEE_HELD),
    )
    whens = [When(condition, then=Value(cause)) for condition, cause in causes]
    return awards.annotate(blocker=Case(*whens, default=Value(""), output_field=CharField()))


def unblocked(awards: QuerySet[Award]) -> QuerySet[Award]:
    return with_blockers(awards).filter(Q(blocker=""))


def require_unblocked(award: Award) -> None:
    if cause := with_blockers(Award.objects.filter(pk=award.pk)).values_list(F("blocker"), flat=True).get():
        raise Conflict(f"{award} has to wait. {cause}")
