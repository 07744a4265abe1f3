"""Batches and their payments: for finance only."""

from django.db.models import QuerySet
from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from triage.api.fields import IdsField
from triage.api.generic import DetailApi, ListApi
from triage.api.payouts.base import CSV, AmountField, FinanceApi, MoneyAction, OrCsv
from triage.common.spreadsheets import download_headers
from triage.payouts.listing import batches_summed
from triage.payouts.models import Batch, BatchItem
from triage.workflows.payouts import paying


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
