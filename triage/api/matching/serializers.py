from rest_framework import serializers as s

from triage.dedup.thresholds import LOWEST_THRESHOLD
from triage.findings.models import Recluster, ReclusterMove


class MatchingSettingsSerializer(s.Serializer):
    automatic_links = s.BooleanField(required=False)
    threshold = s.FloatField(
        allow_null=True, required=False, help_text=f"From {LOWEST_THRESHOLD} to 1, or null for the default."
    )


class TallySerializer(s.Serializer):
    low = s.FloatField()
    high = s.FloatField()
    confirmed = s.IntegerField()
    overturned = s.IntegerField()
    overturned_share = s.FloatField(allow_null=True)
    waiting = s.IntegerField()
    suggestions_merged = s.IntegerField()
    suggestions_dismissed = s.IntegerField()


class MatchingSerializer(s.Serializer):
    automatic_links = s.BooleanField()
    threshold = s.FloatField(allow_null=True)
    default_threshold = s.FloatField()
    total = TallySerializer(help_text="How automatic links and suggestions fared with reviewers.")
    bands = TallySerializer(many=True, help_text="The same, by probability.")


class ReclusterSerializer(s.ModelSerializer):
    state = s.CharField(help_text=f"One of {', '.join(Recluster.State.values)}.")

    class Meta:
        model = Recluster
        fields = ["id", "state", "total", "examined", "created_at"]


class ReclusterMoveSerializer(s.ModelSerializer):
    state = s.CharField(help_text=f"One of {', '.join(ReclusterMove.State.values)}.")
    other = s.IntegerField(
        source="other_id",
        allow_null=True,
        help_text="The report whose finding it joins. Null: it opens its own.",
    )

    class Meta:
        model = ReclusterMove
        fields = ["id", "report", "other", "was_linked", "probability", "evidence", "state"]


class FactSerializer(s.Serializer):
    kind = s.CharField()
    value = s.CharField()
    in_a = s.ListField(child=s.CharField(), help_text="How the first report wrote it.")
    in_b = s.ListField(child=s.CharField(), help_text="How the second report wrote it.")


class ReportComparisonSerializer(s.Serializer):
    shared = FactSerializer(many=True)
    only_a = FactSerializer(many=True)
    only_b = FactSerializer(many=True)
