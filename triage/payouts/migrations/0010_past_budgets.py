from datetime import date, datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

import django.db.models.deletion
from django.db import migrations, models
from django.db.migrations.state import StateApps

DAY = timedelta(days=1)


def _day(shown: str) -> date | None:
    return None if shown == "none" else date.fromisoformat(shown)


def _past(apps: StateApps, program: Any) -> list[dict[str, Any]]:
    """Replay each change of the budget's start. Events have the dates, and the ledger has the amounts."""
    zone = ZoneInfo(program.timezone)
    created = program.created_at.astimezone(zone).date()
    events = apps.get_model("findings", "Event").objects.filter(program=program, action="terms.changed")
    entries = apps.get_model("payouts", "Entry").objects.filter(program=program, action="budget.set")
    totals = list(
        entries.filter(currency=program.currency).order_by("number").values_list("created_at", "total")
    )
    paid = apps.get_model("payouts", "Award").objects.filter(program=program, state="paid")
    past: list[dict[str, Any]] = []
    ends = None
    for event in events.order_by("pk"):
        changes, was_ends = event.data.get("changes", {}), ends
        if "budget_ends" in changes:
            ends = _day(changes["budget_ends"][1])
        if "budget_starts" not in changes:
            continue
        old, new = map(_day, changes["budget_starts"])
        if not new or (old and new < old):
            past = [
                row | {"ends": min(row["ends"], new - DAY)} for row in past if new and row["starts"] < new
            ]
            continue
        ours = models.Q(imported=False) | models.Q(paid_on__range=(old or created, was_ends or date.max))
        days = paid.filter(ours, paid_on__range=(old or date.min, new - DAY)).values_list(
            "paid_on", flat=True
        )
        if not days and (was_ends or new) >= new:
            continue
        earlier = [row for row in totals if row[0] <= event.created_at]
        if "budget" in changes:
            earlier = earlier[:-1]
        stood = [row for row in earlier if row[0] < datetime.combine(new, time(), zone)]
        starts, last = old or min([created, *days]), min(max([was_ends or new, *days]), new - DAY)
        known = stood or (earlier if old else [])
        if known and known[-1][1] and starts <= last:
            past.append({"starts": starts, "ends": last, "amount": known[-1][1]})
    return past


def recover(apps: StateApps, schema_editor: object) -> None:
    for program in apps.get_model("programs", "Program").objects.all():
        for row in _past(apps, program):
            apps.get_model("payouts", "PastBudget").objects.create(program=program, **row)


class Migration(migrations.Migration):
    dependencies = [
        ("payouts", "0009_stand_in_round"),
        ("findings", "0001_initial"),
        ("programs", "0003_validators"),
    ]

    operations = [
        migrations.CreateModel(
            name="PastBudget",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("starts", models.DateField()),
                ("ends", models.DateField()),
                ("amount", models.PositiveBigIntegerField()),
                (
                    "program",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="programs.program"
                    ),
                ),
            ],
            options={
                "ordering": ["starts"],
                "constraints": [
                    models.UniqueConstraint(fields=("program", "starts"), name="one_past_budget_per_start"),
                    models.CheckConstraint(
                        condition=models.Q(("starts__lte", models.F("ends"))),
                        name="past_budget_runs_forwards",
                    ),
                ],
            },
        ),
        migrations.RunPython(recover, migrations.RunPython.noop),
    ]
