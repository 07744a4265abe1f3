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
    decided_findings = s.IntegerField(help_text="Those of them that have a verdict.")


class ResultsBudgetSerializer(s.Serializer):
    starts = s.DateField()
    ends = s.DateField(allow_null=True)
    total = _amount()
    paid = _amount(help_text="Over the budget's own period, like the other amounts here.")
    committed = _amount()
    proposed = _amount()
    left = _amount(help_text="After what is proposed too. It can be negative.")


class ResultsMoneySerializer(s.Serializer):
    pool = _amount(
        allow_null=True, help_text="The sum of `budgets`, else the present budget. Not a round's pool."
    )
    paid = _amount(help_text="Paid in the period and kept, under any budget or none.")
    committed = _amount(help_text="Approved in the period, and not yet paid.")
    proposed = _amount(help_text="Proposed in the period, and not yet approved.")
    paid_back = _amount(help_text="Already taken off `paid`.")
    paid_outside_budgets = _amount(help_text="The part of `paid` that was charged to none of `budgets`.")
    awards = s.IntegerField(help_text="Those that make up `paid`.")
    reporters = s.IntegerField()
    budgets = ResultsBudgetSerializer(many=True, help_text="Those that cover a day of the period.")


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
    paid = _amount(help_text="In the period.")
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
    findings = s.IntegerField(help_text="Those that these reports belong to, decided or not.")
    decided_findings = s.IntegerField(
        help_text="Those with a verdict, which a person has found to be distinct."
    )
    undecided_findings = s.IntegerField(help_text="Many of them may yet prove to be duplicates.")
    decided_reports = s.IntegerField(help_text="Those in decided findings.")
    undecided_reports = s.IntegerField()
    researchers = s.IntegerField()
    unmatched = s.IntegerField(help_text="Reports that are in no finding yet.")
    duplicates = s.IntegerField()
    unconfirmed_duplicates = s.IntegerField(help_text="Those of them that no person has checked yet.")
    duplicate_share = s.FloatField(allow_null=True)
    decided_duplicates = s.IntegerField()
    decided_duplicate_share = s.FloatField(allow_null=True, help_text="Of `decided_reports`.")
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
