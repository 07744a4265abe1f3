"""Payees: for finance only, but that a lead can release a changed one."""

from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from triage.api.fields import IdField
from triage.api.generic import DetailApi, ListApi
from triage.api.payouts.base import AmountField, FinanceApi, MoneyAction
from triage.common.errors import NotFound
from triage.findings.models import Reporter
from triage.payouts.listing import reporter_listed, reporters_to_pay, with_payees
from triage.payouts.models import Payee
from triage.payouts.movement import payee_of
from triage.programs.access import Right
from triage.workflows.payouts import payees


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
        payees.save_payee(actor=self.actor, program=self.program, reporter_id=pk, details=details)
        return self.show(reporter)


class PayeeAction(PayeeApi, MoneyAction):
    pass


share_payee = PayeeAction.of(payees.share_payee, SharePayee, "Pay a reporter through an existing payee")
release_payee = PayeeAction.of(
    payees.release_payee,
    ReleasePayee,
    "Release someone else's change to a payee",
    write_right=Right.APPROVE,
    serializer_class=None,
)
