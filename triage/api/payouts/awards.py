"""Awards, differences, the budget and the ledger."""

from django.db.models import QuerySet
from django_filters.utils import translate_validation
from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from triage.api.fields import IdField, MomentField
from triage.api.generic import ActionApi, DetailApi, ListApi, ModelApi
from triage.api.payouts.base import AmountField, MoneyAction
from triage.common.amounts import plain
from triage.findings.models import Finding, Report
from triage.findings.states import Severity
from triage.payouts.approval import MOST_AT_ONCE
from triage.payouts.contenders import Effect
from triage.payouts.filters import AwardFilter
from triage.payouts.ledger import budget_of
from triage.payouts.listing import Shown, award_listed, entries_listed, shown_with_contenders
from triage.payouts.models import Award, Credit, Difference, Entry
from triage.programs.access import Right
from triage.workflows.payouts import awards


class AwardWarning(s.Serializer):
    report = s.IntegerField(source="report.pk")
    finding = s.IntegerField(source="report.finding_id", help_text="The one that the report is in now.")
    effect = s.ChoiceField(Effect.values)
    message = s.CharField()


class AwardSerializer(s.Serializer):
    id = s.IntegerField()
    reference = s.CharField()
    finding = s.IntegerField(source="finding_id", allow_null=True)
    reporter = s.CharField(allow_null=True, help_text="The reporter's handle.")
    amount = AmountField()
    state = s.ChoiceField(Award.State.choices)
    sealed = s.BooleanField(help_text="Under an embargo that you are outside of: the rest is left empty.")
    report = s.IntegerField(source="report_id", allow_null=True)
    reporter_id = s.IntegerField(allow_null=True)
    kind = s.ChoiceField(Award.Kind.choices, allow_null=True)
    round = s.IntegerField(source="round_id", allow_null=True)
    channel = s.CharField(allow_null=True, help_text="The platform that pays it, or empty if we do.")
    explanation = s.CharField()
    blocker = s.CharField(help_text="Why it cannot be approved or paid yet.")
    warnings = AwardWarning(
        source="contenders",
        many=True,
        help_text="While it is unpaid: what waits, and could change who is paid.",
    )
    doubt = s.CharField(help_text="`pending`, `unknown` or `suspected`, if one of its payments is.")
    note = s.CharField()
    recovered = AmountField()
    proposed_at = s.DateTimeField(allow_null=True)
    proposed_by = s.CharField(allow_null=True)
    approved_at = s.DateTimeField(allow_null=True)
    approved_by = s.CharField(allow_null=True)
    paid_at = s.DateTimeField(allow_null=True)
    payment_reference = s.CharField()


class InCurrency(s.Serializer):
    currency = s.CharField(required=False, help_text="If given, it must be the program's.")


class ApproveAward(InCurrency):
    amount = s.CharField(required=False, help_text="The amount you read. If it has changed since: 409.")


class SeenAward(s.Serializer):
    id = IdField()
    amount = s.CharField(default="", help_text="The amount you read. If it has changed since, it is refused.")


class ApproveAwards(InCurrency):
    awards = s.ListField(child=SeenAward(), allow_empty=False, max_length=MOST_AT_ONCE)


class RefusedAward(s.Serializer):
    id = s.IntegerField()
    status = s.IntegerField(help_text="What approving it alone would have answered.")
    detail = s.CharField()


class ApprovedAwards(s.Serializer):
    approved = AwardSerializer(many=True, help_text="With those that were approved already.")
    total = AmountField()
    refused = RefusedAward(many=True)


class PayAward(InCurrency):
    reference = s.CharField(required=False, allow_blank=True)
    fee = s.CharField(required=False)
    paid_at = MomentField(required=False)
    amount = s.CharField(required=False, help_text="What you transferred. If it is not the award's: 409.")
    again = s.BooleanField(default=False, help_text="It is a second transfer, for an award that is paid.")


class AwardReason(s.Serializer):
    reason = s.CharField()


class RouteAward(s.Serializer):
    on_platform = s.BooleanField()


class SetBounty(InCurrency):
    amount = s.CharField(allow_null=True, help_text="Null goes back to the table.")
    reason = s.CharField(required=False, allow_blank=True)


class AddBonus(InCurrency):
    amount = s.CharField()
    reason = s.CharField()
    reporter_id = IdField(required=False, help_text="A collaborator; by default the report's reporter.")


class SetCredit(s.Serializer):
    percent = s.ChoiceField(Credit.PERCENTS, default=100)
    chosen = s.BooleanField(default=False)
    raised_from = s.ChoiceField(
        Severity.choices, required=False, help_text="The severity before this report."
    )


class AwardApi(ModelApi):
    queryset = Award.objects.none()
    serializer_class = AwardSerializer

    def get_object(self) -> Award:
        return award_listed(self.actor, self.program, self.kwargs["pk"])

    def shown(self, ids: list[int]) -> list[Shown]:
        rows = shown_with_contenders(self.actor, self.program, ids)
        self._log_views(rows)
        return rows

    def show(self, row: Award, status: int = 200) -> Response:
        return super().show(self.shown([row.pk])[0], status)


class Awards(AwardApi):
    filterset_class = AwardFilter

    @extend_schema(summary="List awards", responses=AwardSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        chosen = AwardFilter(request.query_params)
        if not chosen.is_valid():
            raise translate_validation(chosen.errors)
        page = self.paginate_queryset(chosen.chosen(self.actor, self.program).values("pk"))
        rows = self.shown([row["pk"] for row in page])
        return self.get_paginated_response(self.get_serializer(rows, many=True).data)


class ApproveMany(AwardApi):
    """In the order given, and in one change. One that is refused does not stop the others."""

    write_right = Right.APPROVE

    @extend_schema(
        summary="Approve several awards",
        operation_id="awards_approve_many",
        request=ApproveAwards,
        responses=ApprovedAwards,
    )
    def post(self, request: Request, slug: str) -> Response:
        given = self.given(ApproveAwards)
        seen = [(each["id"], each["amount"]) for each in given.pop("awards")]
        outcome = awards.approve_many(actor=self.actor, program=self.program, seen=seen, **given)
        refused = [
            {"id": pk, "status": error.status, "detail": str(error)} for pk, error in outcome.refusals.items()
        ]
        approved = self.shown([award.pk for award in outcome.awards])
        return self.answer(ApprovedAwards, {"approved": approved, "total": outcome.total, "refused": refused})


@extend_schema(summary="Read an award")
class OneAward(AwardApi, DetailApi):
    pass


class AwardAction(AwardApi, MoneyAction):
    pass


bounty = ActionApi.of(
    awards.price, SetBounty, "Name a finding's bounty, outside the table", queryset=Finding.objects.all()
)
credit = ActionApi.of(
    awards.credit, SetCredit, "Set a report's credit or top-up", queryset=Report.objects.all()
)


class Bonus(AwardApi):
    @extend_schema(summary="Propose a bonus for a report", request=AddBonus, responses={201: AwardSerializer})
    def post(self, request: Request, slug: str, pk: int) -> Response:
        self.one(Report.objects.all(), pk)
        return self.show(awards.add_bonus(actor=self.actor, report_id=pk, **self.given(AddBonus)), 201)


class DifferenceSerializer(s.ModelSerializer):
    due = AmountField()
    paid = AmountField()

    class Meta:
        model = Difference
        fields = ["id", "award", "due", "paid", "explanation", "state", "reason", "created_at"]


class DecideDifference(AwardReason):
    outcome = s.ChoiceField(["pay", "keep", "recovered"])


@extend_schema(summary="List differences between paid and due")
class Differences(ListApi):
    queryset = Difference.objects.all()
    serializer_class = DifferenceSerializer
    filterset_fields = ["state"]


class DifferenceAction(MoneyAction):
    queryset = Difference.objects.all()
    serializer_class = DifferenceSerializer


decide_difference = DifferenceAction.of(awards.decide_difference, DecideDifference, "Decide a difference")
reopen_difference = DifferenceAction.of(
    awards.reopen_difference, AwardReason, "Reopen a difference that was left as paid, or paid back"
)


class BudgetSerializer(s.Serializer):
    total = AmountField(allow_null=True, help_text="Null if the program has set no budget.")
    committed = AmountField(help_text="Approved, and not paid yet.")
    paid = AmountField()
    remaining = AmountField(allow_null=True)
    currency = s.CharField()


class Budget(ModelApi):
    @extend_schema(summary="Read the budget", responses=BudgetSerializer)
    def get(self, request: Request, slug: str) -> Response:
        return self.answer(
            BudgetSerializer, vars(budget_of(self.program)) | {"currency": self.program.currency}
        )


class EntrySerializer(s.ModelSerializer):
    amount = s.SerializerMethodField()

    class Meta:
        model = Entry
        fields = ["number", "day", "action", "award", "source", "target", "amount", "currency", "created_at"]

    def get_amount(self, entry: Entry) -> str:
        return plain(entry.amount, entry.currency)


@extend_schema(summary="List the ledger's entries")
class Ledger(ListApi):
    read_right = Right.APPROVE
    queryset = Entry.objects.none()
    serializer_class = EntrySerializer

    def get_queryset(self) -> QuerySet[Entry]:
        return entries_listed(self.actor, self.program)
