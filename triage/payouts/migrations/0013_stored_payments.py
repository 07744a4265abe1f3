"""Complete the rows of batches, and give a payment to each award that left in another way."""

from typing import Any

from django.db import migrations
from django.db.migrations.state import StateApps
from django.db.models import Max, Sum

RESULTS = ("paid", "failed", "returned")
UNCOUNTED = " has paid a bounty for this that is not in the ledger. Check it there first."


def _events(apps: StateApps, action: str) -> Any:
    return apps.get_model("findings", "Event").objects.filter(action=action).order_by("pk")


def _complete_batches(apps: StateApps) -> None:
    # A result's pending lines were counted but not kept, so any payment of its batch may be one of them.
    results = dict(_events(apps, "batch.result_imported").values_list("change", "data"))
    with_pending = {data["batch"] for data in results.values() if data["counts"].get("pending")}
    # The provider's word is what was recorded in the same change as a result. The rest was said by hand.
    reported = {
        (results[change]["batch"], data["award"]): state
        for state in ("failed", "paid", "returned")
        for change, data in _events(apps, f"award.{state}").values_list("change", "data")
        if change in results
    }
    exporters = dict(_events(apps, "batch.exported").reverse().values_list("data__batch", "actor"))
    rows = apps.get_model("payouts", "Payment").objects.select_related("batch", "payee", "meant_for")
    for payment in list(rows):
        payment.reference = f"B{payment.batch_id}-A{payment.award_id}"
        if payment.payee_version is not None:
            payment.left_at, payment.sent_by_id = payment.batch.exported_at, exporters.get(payment.batch_id)
        # A payee who has changed since no longer says where the money went.
        if payment.payee and payment.payee.version == payment.payee_version:
            payment.sealed_details = payment.payee.sealed_details
        # This column named the award that took a late payment, and now names the one that it left for.
        if late := payment.meant_for:
            payment.award_id, payment.meant_for_id = late.pk, payment.award_id
            first_time = late.state == "paid" and not late.entries.filter(action="award.returned").exists()
            payment.state = "paid" if first_time else "returned"
        payment.reported = reported.get((payment.batch_id, payment.award_id), "")
        unheard = payment.left_at and not payment.reported and payment.state != "paid"
        if unheard and payment.batch_id in with_pending:
            payment.state = "unknown" if payment.state == "sent" else "suspected"
            payment.note = "A result had pending lines, and this may be one."
        payment.save()


def _keep_warnings(apps: StateApps) -> None:
    payments = apps.get_model("payouts", "Payment").objects
    for batch in apps.get_model("payouts", "Batch").objects.all():
        doubted = {each["reference"].upper() for each in batch.problems if "paid twice" in each["cause"]}
        for payment in list(payments.filter(batch=batch, meant_for=None)):
            if doubted & {payment.reference, f"A-{payment.award_id}"}:
                payment.pk, payment.repeats_id = None, payment.pk
                payment.state, payment.reported, payment.payment_reference = "suspected", "paid", ""
                payment.fee, payment.note = 0, "A result named it in another transaction."
                payment.save()


def _add_the_rest(apps: StateApps) -> None:
    payment = apps.get_model("payouts", "Payment")
    entries = apps.get_model("payouts", "Entry").objects.filter(target="fees")
    fees = dict(entries.values_list("award").annotate(Sum("amount")).order_by())
    batched = dict(payment.objects.values_list("award").annotate(Sum("fee")).order_by())
    sent = dict(_events(apps, "award.sent").values_list("data__award").annotate(Max("created_at")).order_by())
    payers = dict(_events(apps, "award.paid").values_list("data__award", "actor"))
    awards = apps.get_model("payouts", "Award").objects.select_related("report").defer("report__body")
    for state in ("sent", *RESULTS):
        own = payment.objects.filter(
            state__in={"sent": ["sent", "unknown"], "paid": ["paid"]}.get(state, [state, "suspected"])
        )
        found = []
        for award in awards.filter(state=state).exclude(pk__in=own.values("award")).order_by("pk").iterator():
            by_platform = award.paid_by_platform or (award.channel and state in {"sent", "failed"})
            found.append(
                payment(
                    award_id=award.pk,
                    method="platform" if by_platform else "hand",
                    state="unknown" if state == "sent" else state,
                    amount=award.amount,
                    payment_reference=award.payment_reference,
                    fee=max(fees.get(award.pk, 0) - batched.get(award.pk, 0), 0),
                    platform=award.channel,
                    platform_report=award.report.external_id if award.channel else "",
                    left_at=award.paid_at or sent.get(award.pk) or award.approved_at,
                    sent_by_id=None if by_platform else payers.get(award.pk),
                    note=award.note,
                )
            )
        payment.objects.bulk_create(found, batch_size=500)


def fill(apps: StateApps, schema_editor: object) -> None:
    _complete_batches(apps)
    _keep_warnings(apps)
    _add_the_rest(apps)
    awards = apps.get_model("payouts", "Award").objects
    for data in _events(apps, "award.held").filter(reason__endswith=UNCOUNTED).values_list("data", flat=True):
        awards.filter(pk=data["award"]).update(held_for_platform=True)


class Migration(migrations.Migration):
    dependencies = [("payouts", "0012_payments")]

    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]
