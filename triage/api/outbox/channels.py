from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from triage.api.base import LeadApi
from triage.api.outbox import serializers
from triage.connectors.outbox.models import Channel
from triage.workflows.outbox import managing


class ChannelApi(LeadApi):
    serializer_class = serializers.ChannelSerializer

    def channel(self, pk: int) -> Channel:
        return self.one(Channel.objects.all(), pk)

    def with_secret(self, channel: Channel, secret: str, status: int = 200) -> Response:
        return Response(serializers.ChannelSerializer(channel).data | {"secret": secret}, status)


class Channels(ChannelApi, ListAPIView):
    """Where notices, tracker issues and webhooks go."""

    def get_queryset(self) -> QuerySet[Channel]:
        return self.visible(Channel.objects.all())

    @extend_schema(
        request=serializers.ChannelAddSerializer, responses={201: serializers.NewChannelSerializer}
    )
    def post(self, request: Request, slug: str) -> Response:
        given = self.given(serializers.ChannelAddSerializer)
        return self.with_secret(
            *managing.channel_add(actor=self.actor, program_id=self.program.pk, **given), 201
        )


class OneChannel(ChannelApi):
    def get(self, request: Request, slug: str, pk: int) -> Response:
        return Response(serializers.ChannelSerializer(self.channel(pk)).data)

    @extend_schema(request=serializers.ChannelEditSerializer)
    def patch(self, request: Request, slug: str, pk: int) -> Response:
        """Changing where its credentials go takes those credentials again."""
        self.channel(pk)
        managing.channel_edit(
            actor=self.actor, channel_id=pk, **self.given(serializers.ChannelEditSerializer)
        )
        return self.get(request, slug, pk)

    def delete(self, request: Request, slug: str, pk: int) -> Response:
        managing.channel_delete(actor=self.actor, channel_id=self.channel(pk).pk)
        return Response(status=204)


class Test(ChannelApi):
    @extend_schema(request=None, responses=serializers.TestedSerializer)
    def post(self, request: Request, slug: str, pk: int) -> Response:
        """Send a test notice or ping, or look at the tracker. A failure is a 400 that names the cause."""
        return Response({"detail": managing.channel_test(actor=self.actor, channel_id=self.channel(pk).pk)})


class Rotate(ChannelApi):
    @extend_schema(request=None, responses=serializers.NewChannelSerializer)
    def post(self, request: Request, slug: str, pk: int) -> Response:
        """Give a webhook a new signing secret. The old one also signs for three more days."""
        channel = self.channel(pk)
        return self.with_secret(channel, managing.channel_rotate(actor=self.actor, channel_id=pk))
