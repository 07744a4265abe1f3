"""The program's publishable figures."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from triage.api.fields import PeriodQuery
from triage.api.generic import ModelApi
from triage.findings.states import Severity
from triage.programs.days import Period
from triage.results.figures import results_of


def _amount(**options: object) -> s.DecimalField:
    return s.DecimalField(max_digits=None, decimal_places=None, **options)  # type: ignore[arg-type]


class ResultsDaySerializer(s.Serializer):
    day = s.DateField()
    reports = s.IntegerField()
    findings = s.IntegerField(help_text="Those first reported, within the period, on this day.")


class ResultsMoneySerializer(s.Serializer):
    pool = _amount(allow_null=True)
    paid = _amount()
    committed = _amount(help_text="Approved and not yet paid.")
    awards = s.IntegerField()
    reporters = s.IntegerField()


class ResultsTimeSerializer(s.Serializer):
    count = s.IntegerField()
    median_hours = s.FloatField(allow_null=True)
    p90_hours = s.FloatField(allow_null=True)


class ResultsTimesSerializer(s.Serializer):
    response = ResultsTimeSerializer()
    decision = ResultsTimeSerializer()
    fix = ResultsTimeSerializer()
    payment = ResultsTimeSerializer()


class ResultsCustomerDataSerializer(s.Serializer):
    reached = s.IntegerField()
    not_reached = s.IntegerField()
    not_assessed = s.IntegerField()
    none_reached = s.BooleanField(help_text="Every accepted finding was assessed, and none reached any.")
    statement = s.CharField()


class TopFindingSerializer(s.Serializer):
    id = s.IntegerField()
    summary = s.CharField()
    severity = s.ChoiceField(Severity.choices)
    resolved = s.BooleanField()
    reports = s.IntegerField()
    paid = _amount()
    cves = s.ListField(child=s.CharField())
    credits = s.ListField(child=s.CharField())


class AuditOverlapSerializer(s.Serializer):
    name = s.CharField()
    both = s.IntegerField()
    audit_only = s.IntegerField()
    researchers_only = s.IntegerField()


class ResultsSerializer(s.Serializer):
    program = s.CharField()
    currency = s.CharField()
    timezone = s.CharField()
    start = s.DateField()
    end = s.DateField()
    generated_at = s.DateTimeField()
    reports = s.IntegerField(help_text="Submitted by researchers in the period.")
    findings = s.IntegerField(help_text="The distinct findings that those reports belong to.")
    researchers = s.IntegerField()
    unmatched = s.IntegerField(help_text="Reports that are in no finding yet.")
    duplicates = s.IntegerField()
    unconfirmed_duplicates = s.IntegerField(help_text="Those of them that no person has checked yet.")
    duplicate_share = s.FloatField(allow_null=True)
    accepted = s.IntegerField(help_text="Valid findings, fixed or not.")
    embargoed = s.IntegerField(help_text="Accepted findings under embargo. `severities` leaves them out.")
    disclosed = s.IntegerField()
    by_day = ResultsDaySerializer(many=True)
    outcomes = s.DictField(child=s.IntegerField())
    severities = s.DictField(child=s.IntegerField())
    money = ResultsMoneySerializer()
    times = ResultsTimesSerializer()
    customer_data = ResultsCustomerDataSerializer()
    top_findings = TopFindingSerializer(many=True)
    audits = AuditOverlapSerializer(many=True)


class Results(ModelApi):
    @extend_schema(parameters=[PeriodQuery], responses=ResultsSerializer)
    def get(self, request: Request, slug: str) -> Response:
        """The results of a period. Only disclosed findings are described; the rest are counted."""
        return Response(ResultsSerializer(results_of(Period(self.program, **self.asked(PeriodQuery)))).data)
