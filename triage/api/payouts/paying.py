"""Payees and batches: for finance only, but that a lead can release a changed payee."""

from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from triage.api.fields import IdField, IdsField
from triage.api.generic import DetailApi, ListApi, ModelApi
from triage.api.payouts.base import CSV, AmountField, MoneyAction, OrCsv
from triage.common.errors import NotFound
from triage.common.spreadsheets import download_headers
from triage.findings.models import Reporter
from triage.payouts.listing import batches_summed, reporter_listed, reporters_to_pay, with_payees
from triage.payouts.models import Batch, BatchItem, Payee
from triage.payouts.movement import payee_of
from triage.programs.access import Right
from triage.workflows.payouts import paying


class FinanceApi(ModelApi):
    read_right = write_right = Right.PAYEES


class PayeeSerializer(s.ModelSerializer):
    name = s.CharField(required=False, allow_blank=True)
    email = s.CharField(required=False, allow_blank=True)
    iban = s.CharField(required=False, allow_blank=True)
    country = s.CharField(required=False, allow_blank=True, help_text="Two letters, such as DE.")

    class Meta:
        model = Payee
        fields = ["id", *Payee.DETAILS, "held", "version"]
        read_only_fields = ["held", "version"]


class ReporterToPay(s.Serializer):
    reporter_id = s.IntegerField(source="pk")
    reporter = s.CharField(source="handle")
    owed = AmountField(help_text="Approved, and not paid yet.")
    payee = PayeeSerializer(allow_null=True)


class SharePayee(s.Serializer):
    payee_id = IdField()


class ReleasePayee(s.Serializer):
    version = IdField(required=False, help_text="The version you checked. If it has changed since: 409.")


@extend_schema(summary="List reporters with awards, and their payees")
class Payees(FinanceApi, ListApi):
    queryset = Reporter.objects.none()
    serializer_class = ReporterToPay

    def get_queryset(self) -> QuerySet[Reporter]:
        return reporters_to_pay(self.actor, self.program)

    def paginate_queryset(self, queryset: Any) -> Any:
        return with_payees(self.actor, super().paginate_queryset(queryset))


class PayeeApi(FinanceApi):
    serializer_class = PayeeSerializer

    def get_object(self) -> Reporter:
        return reporter_listed(self.actor, self.program, self.kwargs["pk"])

    def show(self, row: Reporter, status: int = 200) -> Response:
        payee = payee_of(row.pk)
        if payee is None:
            raise NotFound("That reporter has no payee details.")
        return super().show(payee, status)


@extend_schema(summary="Read a reporter's payee")
class OnePayee(PayeeApi, DetailApi):
    @extend_schema(summary="Set payee details; a change holds the awards")
    def patch(self, request: Request, slug: str, pk: int) -> Response:
        reporter, details = self.get_object(), self.given(PayeeSerializer, partial=True)
        paying.save_payee(actor=self.actor, program=self.program, reporter_id=pk, details=details)
        return self.show(reporter)


class PayeeAction(PayeeApi, MoneyAction):
    pass


share_payee = PayeeAction.of(paying.share_payee, SharePayee, "Pay a reporter through an existing payee")
release_payee = PayeeAction.of(
    paying.release_payee,
    ReleasePayee,
    "Release someone else's change to a payee",
    write_right=Right.APPROVE,
    serializer_class=None,
)


class ResultProblem(s.Serializer):
    place = s.CharField()
    reference = s.CharField()
    cause = s.CharField()


class BatchItemSerializer(s.ModelSerializer):
    amount = AmountField()
    fee = AmountField()
    reference = s.CharField()

    class Meta:
        model = BatchItem
        fields = ["award", "reference", "amount", "state", "payment_reference", "fee"]


class BatchSerializer(s.ModelSerializer):
    payments = s.IntegerField()
    unanswered = s.IntegerField()
    total = AmountField()
    fees = AmountField()

    class Meta:
        model = Batch
        fields = [
            "id", "provider", "payments", "unanswered", "total", "fees", "created_at", "exports",
            "exported_at", "cancelled_at",
        ]  # fmt: skip


class WholeBatch(BatchSerializer):
    items = BatchItemSerializer(many=True)
    problems = ResultProblem(many=True)

    class Meta(BatchSerializer.Meta):
        fields = [*BatchSerializer.Meta.fields, "items", "problems"]


class CreateBatch(s.Serializer):
    provider = s.ChoiceField(Batch.Provider.choices)
    awards = IdsField(source="award_ids", required=False, help_text="By default, all that are ready.")


class ExportBatch(s.Serializer):
    again = s.BooleanField(default=False, help_text="A second export is refused with 409 unless this is set.")


class CancelBatch(s.Serializer):
    reason = s.CharField(required=False, allow_blank=True, help_text="Required once it has been exported.")


class ResultFile(s.Serializer):
    file = s.FileField()


class ResultOutcome(s.Serializer):
    counts = s.DictField(
        child=s.IntegerField(), help_text="Lines paid, failed, returned, pending or unchanged."
    )
    problems = ResultProblem(many=True)
    unanswered = s.IntegerField()


class BatchApi(FinanceApi):
    queryset = Batch.objects.all()
    serializer_class: type[BatchSerializer] = WholeBatch

    def get_queryset(self) -> QuerySet[Batch]:
        return batches_summed(self.actor, self.program)

    def show(self, row: Batch, status: int = 200) -> Response:
        return self.answer(WholeBatch, self.get_queryset().get(pk=row.pk), status)


@extend_schema(summary="List batches")
class Batches(BatchApi, ListApi):
    serializer_class = BatchSerializer

    @extend_schema(summary="Put approved awards in a batch", request=CreateBatch, responses={201: WholeBatch})
    def post(self, request: Request, slug: str) -> Response:
        batch = paying.create_batch(actor=self.actor, program=self.program, **self.given(CreateBatch))
        return self.show(batch, 201)


@extend_schema(summary="Read a batch")
class OneBatch(BatchApi, DetailApi):
    pass


class BatchExport(BatchApi):
    content_negotiation_class = OrCsv

    @extend_schema(
        summary="Export its payment file, which sends its awards", request=ExportBatch, responses=CSV
    )
    def post(self, request: Request, slug: str, pk: int) -> HttpResponse:
        batch = self.get_object()
        text = paying.export_batch(
            actor=self.actor, program=self.program, batch_id=pk, **self.given(ExportBatch)
        )
        return HttpResponse(text, headers=download_headers(f"{batch}-{batch.provider}"))


class BatchAction(BatchApi, MoneyAction):
    pass


cancel_batch = BatchAction.of(
    paying.cancel_batch, CancelBatch, "Cancel it, freeing the awards with no result"
)


class BatchResult(BatchApi):
    parser_classes = [MultiPartParser]

    @extend_schema(summary="Import its result, as CSV or xlsx", request=ResultFile, responses=ResultOutcome)
    def post(self, request: Request, slug: str, pk: int) -> Response:
        self.get_object()
        outcome = paying.import_result(
            actor=self.actor, program=self.program, batch_id=pk, **self.given(ResultFile)
        )
        return self.answer(ResultOutcome, outcome)
