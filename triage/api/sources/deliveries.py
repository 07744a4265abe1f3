import base64

from django.db.models import QuerySet
from django_filters import rest_framework as f
from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from triage.api.sources.sources import ManagingApi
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


class Deliveries(ManagingApi, ListAPIView):
    """What the sources have sent, in order of arrival."""

    serializer_class = DeliverySerializer
    filterset_class = DeliveryFilter

    def get_queryset(self) -> QuerySet[Delivery]:
        return self.visible(Delivery.objects.all()).defer("body")


class OneDelivery(ManagingApi):
    @extend_schema(responses=DeliveryDetailSerializer)
    def get(self, request: Request, slug: str, pk: int) -> Response:
        """A delivery with its exact bytes."""
        return Response(DeliveryDetailSerializer(self.one(Delivery.objects.all(), pk)).data)


class Replay(ManagingApi):
    @extend_schema(request=None, responses=DeliverySerializer)
    def post(self, request: Request, slug: str, pk: int) -> Response:
        """Read it again. What it has already brought is not doubled."""
        delivery = self.one(Delivery.objects.all(), pk)
        delivery_replay(actor=self.actor, delivery_id=pk)
        delivery.refresh_from_db()
        return Response(DeliverySerializer(delivery).data)


class Dismiss(ManagingApi):
    @extend_schema(request=None, responses=DeliverySerializer)
    def post(self, request: Request, slug: str, pk: int) -> Response:
        """Take a failed delivery off the list of failures."""
        delivery = self.one(Delivery.objects.all(), pk)
        delivery_dismiss(actor=self.actor, delivery_id=pk)
        delivery.refresh_from_db()
        return Response(DeliverySerializer(delivery).data)
