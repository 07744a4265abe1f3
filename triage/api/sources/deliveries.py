import base64

from django_filters import rest_framework as f
from rest_framework import serializers as s

from triage.api.generic import ActionApi, DetailApi, ListApi, ManageApi
from triage.connectors.models import Delivery
from triage.programs.ids import IdFilter
from triage.workflows.sources import delivery_dismiss, delivery_replay


class DeliverySerializer(s.ModelSerializer):
    class Meta:
        model = Delivery
        fields = [
            "id",
            "source",
            "origin",
            "event",
            "history",
            "state",
            "reason",
            "report",
            "received_at",
            "parsed_at",
        ]


class DeliveryDetailSerializer(DeliverySerializer):
    body_base64 = s.SerializerMethodField()

    class Meta(DeliverySerializer.Meta):
        fields = [*DeliverySerializer.Meta.fields, "body_base64"]

    def get_body_base64(self, delivery: Delivery) -> str:
        return base64.b64encode(delivery.body).decode()


class DeliveryFilter(f.FilterSet):
    source = IdFilter()
    report = IdFilter()

    class Meta:
        model = Delivery
        fields = ["state", "origin"]


class Deliveries(ManageApi, ListApi):
    """What the sources have sent, in order of arrival."""

    queryset = Delivery.objects.defer("body")
    serializer_class = DeliverySerializer
    filterset_class = DeliveryFilter


class OneDelivery(ManageApi, DetailApi):
    """A delivery with its exact bytes."""

    queryset = Delivery.objects.all()
    serializer_class = DeliveryDetailSerializer


class DeliveryAction(ManageApi, ActionApi):
    queryset = Delivery.objects.all()
    serializer_class = DeliverySerializer


replay = DeliveryAction.of(
    delivery_replay, description="Read it again. What it has already brought is not doubled."
)
dismiss = DeliveryAction.of(delivery_dismiss, description="Take a failed delivery off the list of failures.")
