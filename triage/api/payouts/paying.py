"""Batches, which are for finance only, and payments."""

from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponse
from django_filters import FilterSet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from triage.api.fields import IdsField
from triage.api.generic import DetailApi, ListApi, ModelApi
from triage.api.payouts.base import CSV, AmountField, FinanceApi, MoneyAction, OrCsv
from triage.common.amounts import plain
from triage.common.spreadsheets import download_headers
from triage.payouts.models import Batch, Payment
from triage.payouts.payment_listing import (
    BatchState,
    ShownPayment,
    batches_summed,
    payment_listed,
    payments_listed,
    payments_shown,
)
from triage.programs.access import Right
from triage.programs.ids import IdFilter
from triage.workflows.payouts import paying


class ResultProblem(s.Serializer):
    place = s.CharField()
    reference = s.CharField()
    cause = s.CharField()


class PaymentSerializer(s.Serializer):
    id = s.IntegerField()
    award = s.IntegerField(source="award_id")
    meant_for = s.IntegerField(
        source="meant_for_id", allow_null=True, help_text="The award that it left for, if that had moved on."
    )
    batch = s.IntegerField(source="batch_id", allow_null=True)
    method = s.ChoiceField(Payment.Method.choices)
    state = s.ChoiceField(Payment.State.choices)
    amount = AmountField()
    reference = s.CharField(help_text="Its line in the payment file.")
    payment_reference = s.CharField(help_text="The provider's transaction.")
    fee = s.SerializerMethodField()
    fee_currency = s.CharField()
    destination = s.CharField(help_text="As it was when it left. Only finance sees a payee.")
    left_at = s.DateTimeField(allow_null=True)
    sent_by = s.CharField(allow_null=True)
    note = s.CharField()
    sealed = s.BooleanField(help_text="Under an embargo that you are outside of.")

    def get_fee(self, payment: ShownPayment) -> str:
        return plain(payment.fee, payment.fee_currency)


class BatchSerializer(s.ModelSerializer):
    payments = s.IntegerField()
    unanswered = s.IntegerField()
    state = s.ChoiceField(BatchState.choices)
    total = AmountField()
    paid = AmountField()
    under_way = AmountField()
    not_paid = AmountField(help_text="Failed or returned.")
    fees = AmountField(help_text="Those in the program's currency.")

    class Meta:
        model = Batch
        fields = [
            "id", "provider", "payments", "unanswered", "total", "fees", "created_at", "exports",
            "exported_at", "cancelled_at", "state", "paid", "under_way", "not_paid",
        ]  # fmt: skip


class WholeBatch(BatchSerializer):
    items = PaymentSerializer(source="shown", many=True)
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
        batch = self.get_queryset().get(pk=row.pk)
        vars(batch)["shown"] = payments_shown(
            self.actor, self.program, batch.items.values_list("pk", flat=True)
        )
        return self.answer(WholeBatch, batch, status)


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
    paying.cancel_batch, CancelBatch, "Cancel it, freeing the awards that no result has named"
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


class PaymentApi(ModelApi):
    read_right = Right.APPROVE
    queryset = Payment.objects.none()
    serializer_class = PaymentSerializer

    def get_queryset(self) -> QuerySet[Payment]:
        return payments_listed(self.actor, self.program)

    def get_object(self) -> Payment:
        return payment_listed(self.actor, self.program, self.kwargs["pk"])

    def show(self, row: Payment, status: int = 200) -> Response:
        return super().show(payments_shown(self.actor, self.program, [row.pk])[0], status)


class PaymentFilter(FilterSet):
    award = IdFilter()
    batch = IdFilter()

    class Meta:
        model = Payment
        fields = ["state", "method"]


@extend_schema(summary="List payments: every attempt to pay an award")
class Payments(PaymentApi, ListApi):
    filterset_class = PaymentFilter

    def paginate_queryset(self, queryset: Any) -> Any:
        page = super().paginate_queryset(queryset.values("pk"))
        return payments_shown(self.actor, self.program, [row["pk"] for row in page])


class ResolvePayment(s.Serializer):
    left = s.BooleanField(help_text="Whether the money really left. If so, it enters the ledger.")
    reason = s.CharField()


class PaymentAction(PaymentApi, MoneyAction):
    pass


resolve_payment = PaymentAction.of(
    paying.resolve_payment, ResolvePayment, "Say whether a suspected payment left"
)
