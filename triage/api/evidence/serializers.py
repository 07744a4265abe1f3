from rest_framework import serializers as s

from triage.evidence import citing, verifying
from triage.evidence.models import Signal, SourceTree


class SignalSerializer(s.ModelSerializer):
    signal = s.ChoiceField(Signal.Kind.choices, source="kind")

    class Meta:
        model = Signal
        fields = ("signal", "reason")


class SourceLineSerializer(s.Serializer):
    line = s.IntegerField()
    text = s.CharField()
    cited = s.BooleanField()


class CitationSerializer(s.Serializer):
    cites = s.ChoiceField([kind.value for kind in citing.Kind], source="kind")
    cited = s.CharField()
    mark = s.ChoiceField(
        [status.value for status in verifying.Status],
        source="status",
        help_text="`absent`: not in this revision of a tree without history. `missing`: in no revision.",
    )
    asset = s.CharField()
    path = s.CharField(allow_blank=True)
    note = s.CharField(allow_blank=True)
    excerpt = SourceLineSerializer(many=True)


class CheckedTreeSerializer(s.Serializer):
    asset = s.CharField()
    revision = s.CharField()
    history = s.BooleanField()


class EvidenceSerializer(s.Serializer):
    waiting = s.BooleanField(help_text="A check is still to come.")
    failed = s.BooleanField()
    checked_at = s.DateTimeField(allow_null=True)
    weight = s.FloatField(source="report.evidence_weight", help_text="What priority is multiplied by.")
    signals = SignalSerializer(many=True, source="report.signals")
    sources = CheckedTreeSerializer(many=True)
    citations = CitationSerializer(many=True)


class NeedsInfoSerializer(s.Serializer):
    message = s.CharField(help_text="To edit, and send as the `message` of a decision.")


class SourceTreeSerializer(s.ModelSerializer):
    asset = s.CharField(help_text="Its name.")
    folder = s.CharField(write_only=True, help_text="A folder in BOUNTY_HOME/sources/<program>/.")

    class Meta:
        model = SourceTree
        read_only_fields = (
            "path",
            "revision",
            "files",
            "commits",
            "commits_left",
            "has_history",
            "indexed_at",
            "error",
        )
        fields = ("id", "asset", "folder", "ref", *read_only_fields)


class ExcludedClassesSerializer(s.Serializer):
    classes = s.ListField(child=s.CharField(), help_text="Phrases, and ids such as CWE-1021.")
