"""Payees and batches: for finance only, but that a lead can release a changed payee."""

from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from triage.api.fields import IdField, IdsField
from triage.api.payouts.base import CSV, AmountField, MoneyApi, OrCsv
from triage.common.errors import NotFound
from triage.common.spreadsheets import download_headers
from triage.findings.models import Reporter
from triage.payouts.listing import batches_summed, reporter_listed, reporters_to_pay, with_payees
from triage.payouts.models import Batch, BatchItem, Payee
from triage.payouts.movement import payee_of
from triage.programs.access import Right
from triage.workflows.payouts import paying


class FinanceApi(MoneyApi):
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


class Payees(FinanceApi):
    queryset = Reporter.objects.none()

    @extend_schema(summary="List reporters with awards, and their payees", responses=ReporterToPay(many=True))
    def get(self, request: Request, slug: str) -> Response:
        page = self.paginate_queryset(reporters_to_pay(self.actor, self.program))
        return self.page_of(ReporterToPay, with_payees(self.actor, page))


class OnePayee(FinanceApi):
    @extend_schema(summary="Read a reporter's payee", responses=PayeeSerializer)
    def get(self, request: Request, slug: str, pk: int) -> Response:
        payee = payee_of(reporter_listed(self.actor, self.program, pk).pk)
        if payee is None:
            raise NotFound("That reporter has no payee details.")
        return self.answer(PayeeSerializer, payee)

    @extend_schema(
        summary="Set payee details; a change holds the awards",
        request=PayeeSerializer,
        responses=PayeeSerializer,
    )
    def patch(self, request: Request, slug: str, pk: int) -> Response:
        reporter_listed(self.actor, self.program, pk)
        details = self.given(PayeeSerializer, partial=True)
        paying.save_payee(actor=self.actor, program=self.program, reporter_id=pk, details=details)
        return self.get(request, slug, pk)


class PayeeShare(FinanceApi):
    @extend_schema(
        summary="Pay a reporter through an existing payee", request=SharePayee, responses=PayeeSerializer
    )
    def post(self, request: Request, slug: str, pk: int) -> Response:
        reporter_listed(self.actor, self.program, pk)
        paying.share_payee(actor=self.actor, program=self.program, reporter_id=pk, **self.given(SharePayee))
        return self.answer(PayeeSerializer, payee_of(pk))


class PayeeRelease(MoneyApi):
    write_right = Right.APPROVE

    @extend_schema(
        summary="Release someone else's change to a payee", request=ReleasePayee, responses={204: None}
    )
    def post(self, request: Request, slug: str, pk: int) -> Response:
        reporter_listed(self.actor, self.program, pk)
        paying.release_payee(
            actor=self.actor, program=self.program, reporter_id=pk, **self.given(ReleasePayee)
        )
        return Response(status=204)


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
    queryset = Batch.objects.none()

    def batch(self, pk: int, status: int = 200) -> Response:
        self.one(Batch.objects.all(), pk)
        return self.answer(WholeBatch, batches_summed(self.actor, self.program).get(pk=pk), status)


class Batches(BatchApi):
    @extend_schema(summary="List batches", responses=BatchSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        return self.page_of(BatchSerializer, self.paginate_queryset(batches_summed(self.actor, self.program)))

    @extend_schema(summary="Put approved awards in a batch", request=CreateBatch, responses={201: WholeBatch})
    def post(self, request: Request, slug: str) -> Response:
        return self.batch(
            paying.create_batch(actor=self.actor, program=self.program, **self.given(CreateBatch)).pk, 201
        )


class OneBatch(BatchApi):
    @extend_schema(summary="Read a batch", responses=WholeBatch)
    def get(self, request: Request, slug: str, pk: int) -> Response:
        return self.batch(pk)


class BatchExport(BatchApi):
    content_negotiation_class = OrCsv

    @extend_schema(
        summary="Export its payment file, which sends its awards", request=ExportBatch, responses=CSV
    )
    def post(self, request: Request, slug: str, pk: int) -> HttpResponse:
        batch = self.one(Batch.objects.all(), pk)
        text = paying.export_batch(
            actor=self.actor, program=self.program, batch_id=pk, **self.given(ExportBatch)
        )
        return HttpResponse(text, headers=download_headers(f"{batch}-{batch.provider}"))


class BatchCancel(BatchApi):
    @extend_schema(
        summary="Cancel it, freeing the awards with no result", request=CancelBatch, responses=WholeBatch
    )
    def post(self, request: Request, slug: str, pk: int) -> Response:
        self.one(Batch.objects.all(), pk)
        paying.cancel_batch(actor=self.actor, program=self.program, batch_id=pk, **self.given(CancelBatch))
        return self.batch(pk)


class BatchResult(BatchApi):
    parser_classes = [MultiPartParser]

    @extend_schema(summary="Import its result, as CSV or xlsx", request=ResultFile, responses=ResultOutcome)
    def post(self, request: Request, slug: str, pk: int) -> Response:
        self.one(Batch.objects.all(), pk)
        outcome = paying.import_result(
            actor=self.actor, program=self.program, batch_id=pk, **self.given(ResultFile)
        )
        return self.answer(ResultOutcome, outcome)
