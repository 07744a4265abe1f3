"""Reporters, and a lead's decisions about them."""

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers as s
from rest_framework.response import Response

from triage.api.fields import IdField
from triage.api.generic import ActionApi, DetailApi, ListApi, ModelApi
from triage.findings.models import Reporter
from triage.findings.reporters.profiles import people, profile_of, reporter_visible
from triage.payouts.figures import earnings
from triage.programs.access import Right
from triage.workflows import reporters


class IdentitySerializer(s.ModelSerializer):
    class Meta:
        model = Reporter
        fields = ["id", "platform", "handle", "standing"]


class ReporterSerializer(IdentitySerializer):
    reports = s.IntegerField(source="record.reports", allow_null=True)
    valid = s.IntegerField(source="record.valid", allow_null=True)
    rejected = s.IntegerField(source="record.rejected", allow_null=True)
    valid_share = s.FloatField(allow_null=True)

    class Meta(IdentitySerializer.Meta):
        fields = [*IdentitySerializer.Meta.fields, "reports", "valid", "rejected", "valid_share"]


class ReporterProfileSerializer(s.Serializer):
    id = s.IntegerField(source="reporter.pk", help_text="The person's main identity.")
    identities = IdentitySerializer(many=True)
    report_ids = s.ListField(child=s.IntegerField(), help_text="Newest first.")
    valid = s.IntegerField(source="tally.valid")
    duplicates = s.IntegerField(source="tally.duplicates", help_text="Of the valid ones.")
    rejected = s.IntegerField(source="tally.rejected")
    undecided = s.IntegerField()
    valid_share = s.FloatField(source="tally.valid_share", allow_null=True)
    trust = s.FloatField(help_text="What their claims are multiplied by; 1 for a newcomer.")
    paid = s.DecimalField(max_digits=None, decimal_places=None)
    owed = s.DecimalField(max_digits=None, decimal_places=None)


class ReporterQuery(s.Serializer):
    q = s.CharField(source="text", required=False, help_text="Part of any of a person's handles.")
    standing = s.ChoiceField(Reporter.Standing.choices, required=False)


class StandingSerializer(s.Serializer):
    standing = s.ChoiceField(Reporter.Standing.choices)
    reason = s.CharField(required=False, help_text="Required, but for going back to normal.")


class UnlinkIdentitySerializer(s.Serializer):
    reason = s.CharField()


class LinkIdentitySerializer(UnlinkIdentitySerializer):
    other = IdField(source="other_id")


@extend_schema_view(get=extend_schema(parameters=[ReporterQuery]))
class Reporters(ListApi):
    """Each person once, under their main identity. The counts leave out embargoed findings."""

    serializer_class = ReporterSerializer

    def get_queryset(self) -> QuerySet[Reporter]:
        if getattr(self, "swagger_fake_view", False):
            return Reporter.objects.none()
        return people(self.actor, self.program, **self.asked(ReporterQuery))


class ProfileApi(ModelApi):
    serializer_class = ReporterProfileSerializer
    write_right = Right.MANAGE

    def get_object(self) -> Reporter:
        return reporter_visible(self.actor, self.program, self.kwargs["pk"])

    def show(self, row: Reporter, status: int = 200) -> Response:
        profile = profile_of(self.actor, self.program, row.pk)
        shown = {
            **vars(profile),
            **earnings(self.actor, self.program, [identity.pk for identity in profile.identities]),
            "report_ids": profile.reports.values_list("pk", flat=True),
            "undecided": profile.undecided,
            "trust": profile.trust,
        }
        return super().show(shown, status)


class OneReporter(ProfileApi, DetailApi):
    """The person behind an identity: their record, reports and earnings."""


class ReporterAction(ProfileApi, ActionApi):
    pass


set_standing = ReporterAction.of(
    reporters.set_standing, StandingSerializer, "Throttle, block or restore a person"
)
link = ReporterAction.of(reporters.link, LinkIdentitySerializer, "Say that another identity is this person's")
unlink = ReporterAction.of(
    reporters.unlink, UnlinkIdentitySerializer, "Make an identity a person of its own again"
)
