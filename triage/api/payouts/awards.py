"""Awards, differences, the budget and the ledger."""

from collections.abc import Callable
from typing import Any

from django_filters.utils import translate_validation
from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from triage.api.fields import IdField, MomentField
from triage.api.payouts.base import AmountField, MoneyApi
from triage.common.amounts import plain
from triage.findings.models import Finding, Report
from triage.findings.states import Severity
from triage.payouts.contenders import Effect
from triage.payouts.filters import AwardFilter
from triage.payouts.ledger import budget_of
from triage.payouts.listing import award_listed, entries_listed, shown_with_contenders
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


class PayAward(InCurrency):
    reference = s.CharField(required=False, allow_blank=True)
    fee = s.CharField(required=False)
    paid_at = MomentField(required=False)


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


class AwardApi(MoneyApi):
    queryset = Award.objects.none()

    def award(self, pk: int, status: int = 200) -> Response:
        rows = shown_with_contenders(
            self.actor, self.program, [award_listed(self.actor, self.program, pk).pk]
        )
        self._log_views(rows)
        return self.answer(AwardSerializer, rows[0], status)


class Awards(AwardApi):
    filterset_class = AwardFilter

    @extend_schema(summary="List awards", responses=AwardSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        chosen = AwardFilter(request.query_params)
        if not chosen.is_valid():
            raise translate_validation(chosen.errors)
        page = self.paginate_queryset(chosen.chosen(self.actor, self.program).values("pk"))
        rows = shown_with_contenders(self.actor, self.program, [row["pk"] for row in page])
        self._log_views(rows)
        return self.page_of(AwardSerializer, rows)


class OneAward(AwardApi):
    @extend_schema(summary="Read an award", responses=AwardSerializer)
    def get(self, request: Request, slug: str, pk: int) -> Response:
        return self.award(pk)


def award_action(
    workflow: Callable[..., None], takes: type[s.Serializer] | None, summary: str
) -> Callable[..., Any]:
    class AwardAction(AwardApi):
        write_right = Right.APPROVE

        @extend_schema(summary=summary, request=takes, responses=AwardSerializer)
        def post(self, request: Request, slug: str, pk: int) -> Response:
            award_listed(self.actor, self.program, pk)
            workflow(
                actor=self.actor, program=self.program, award_id=pk, **(self.given(takes) if takes else {})
            )
            return self.award(pk)

    return AwardAction.as_view()


class Bounty(MoneyApi):
    @extend_schema(
        summary="Name a finding's bounty, outside the table", request=SetBounty, responses={204: None}
    )
    def post(self, request: Request, slug: str, pk: int) -> Response:
        self.one(Finding.objects.all(), pk)
        awards.price(actor=self.actor, finding_id=pk, **self.given(SetBounty))
        return Response(status=204)


class Bonus(AwardApi):
    @extend_schema(summary="Propose a bonus for a report", request=AddBonus, responses={201: AwardSerializer})
    def post(self, request: Request, slug: str, pk: int) -> Response:
        self.one(Report.objects.all(), pk)
        return self.award(awards.add_bonus(actor=self.actor, report_id=pk, **self.given(AddBonus)).pk, 201)


class ReportCredit(MoneyApi):
    @extend_schema(summary="Set a report's credit or top-up", request=SetCredit, responses={204: None})
    def post(self, request: Request, slug: str, pk: int) -> Response:
        self.one(Report.objects.all(), pk)
        awards.credit(actor=self.actor, report_id=pk, **self.given(SetCredit))
        return Response(status=204)


class DifferenceSerializer(s.ModelSerializer):
    due = AmountField()
    paid = AmountField()

    class Meta:
        model = Difference
        fields = ["id", "award", "due", "paid", "explanation", "state", "reason", "created_at"]


class DecideDifference(AwardReason):
    outcome = s.ChoiceField(["pay", "keep", "recovered"])


class Differences(MoneyApi):
    queryset = Difference.objects.none()
    filterset_fields = ["state"]

    @extend_schema(summary="List differences between paid and due", responses=DifferenceSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        rows = self.filter_queryset(self.visible(Difference.objects.all()))
        return self.page_of(DifferenceSerializer, self.paginate_queryset(rows))


class DifferenceDecision(MoneyApi):
    write_right = Right.APPROVE

    @extend_schema(summary="Decide a difference", request=DecideDifference, responses=DifferenceSerializer)
    def post(self, request: Request, slug: str, pk: int) -> Response:
        self.one(Difference.objects.all(), pk)
        awards.decide_difference(
            actor=self.actor, program=self.program, difference_id=pk, **self.given(DecideDifference)
        )
        return self.answer(DifferenceSerializer, self.one(Difference.objects.all(), pk))


class BudgetSerializer(s.Serializer):
    total = AmountField(allow_null=True, help_text="Null if the program has set no budget.")
    committed = AmountField(help_text="Approved, and not paid yet.")
    paid = AmountField()
    remaining = AmountField(allow_null=True)
    currency = s.CharField()


class Budget(MoneyApi):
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


class Ledger(MoneyApi):
    read_right = Right.APPROVE
    queryset = Entry.objects.none()

    @extend_schema(summary="List the ledger's entries", responses=EntrySerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        return self.page_of(EntrySerializer, self.paginate_queryset(entries_listed(self.actor, self.program)))
