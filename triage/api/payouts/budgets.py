"""The budgets of periods before the present one."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from triage.api.fields import DayField
from triage.api.generic import ListApi, ModelApi
from triage.api.payouts.base import AmountField
from triage.payouts.models import PastBudget
from triage.programs.access import Right
from triage.workflows.payouts import terms


class PastBudgetSerializer(s.Serializer):
    id = s.IntegerField(read_only=True)
    starts = DayField()
    ends = DayField()
    amount = AmountField()


@extend_schema(summary="List the budgets of earlier periods")
class PastBudgets(ListApi):
    write_right = Right.MANAGE
    queryset = PastBudget.objects.all()
    serializer_class = PastBudgetSerializer

    @extend_schema(summary="Add the budget of an earlier period", responses={201: PastBudgetSerializer})
    def post(self, request: Request, slug: str) -> Response:
        given = self.given(PastBudgetSerializer)
        return self.show(terms.add_past_budget(actor=self.actor, program=self.program, **given), 201)


class OnePastBudget(ModelApi):
    write_right = Right.MANAGE

    @extend_schema(summary="Remove the budget of an earlier period", responses={204: None})
    def delete(self, request: Request, slug: str, pk: int) -> Response:
        terms.remove_past_budget(actor=self.actor, program=self.program, budget_id=pk)
        return Response(status=204)
