"""The likely final cost."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from triage.api.generic import ModelApi
from triage.api.payouts.base import AmountField
from triage.payouts.forecast import forecast


class CostRange(s.Serializer):
    low = AmountField()
    middle = AmountField()
    high = AmountField()


class CountRange(s.Serializer):
    low = s.IntegerField()
    middle = s.IntegerField()
    high = s.IntegerField()


class ForecastRow(s.Serializer):
    name = s.CharField(source="label")
    stacks = s.IntegerField()
    verdicts = s.IntegerField(help_text="So far, on findings with as many reporters.")
    accepted = s.IntegerField(help_text="Of those verdicts.")
    bugs = s.FloatField(help_text="The new bugs that these stacks add on average.")
    cost = AmountField(help_text="What they add on average, before a round's pool caps it.")


class ForecastSerializer(s.Serializer):
    paid = AmountField(help_text="Against the present budget. With none, over all time.")
    approved = AmountField(help_text="And not paid yet.")
    proposed = AmountField()
    pooled = AmountField(help_text="What is not proposed yet of the pools that will be shared out whole.")
    cost = CostRange(allow_null=True, help_text="With the four above. Null while too little is decided.")
    accepted = s.IntegerField(help_text="The findings that are valid so far.")
    known = s.IntegerField(help_text="Of those, the known issues that no researcher has reported.")
    bugs = CountRange(allow_null=True, help_text="The distinct valid bugs in the end, with those.")
    stacks = s.IntegerField(help_text="Undecided, with those that are held or wait for a reporter.")
    scale = s.IntegerField(help_text="Above 1 if only one stack in this many was read.")
    verdicts = s.IntegerField(help_text="Those that the estimate rests on.")
    verdicts_needed = s.IntegerField()
    rows = ForecastRow(many=True)


class Forecast(ModelApi):
    @extend_schema(summary="Estimate the final cost", responses=ForecastSerializer)
    def get(self, request: Request, slug: str) -> Response:
        return self.answer(ForecastSerializer, forecast(self.actor, self.program))
