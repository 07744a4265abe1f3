"""A program's members and invitations."""

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework.request import Request
from rest_framework.response import Response

from triage.api.accounts.serializers import (
    InvitationSerializer,
    InvitedSerializer,
    MemberChangeSerializer,
    MemberSerializer,
    NewInvitationSerializer,
)
from triage.api.accounts.settings import SettingsApi
from triage.api.generic import ListApi
from triage.programs.access import Right
from triage.programs.models import Invitation, Membership
from triage.workflows import members


@extend_schema(summary="List the members")
class Members(SettingsApi, ListApi):
    queryset = Membership.objects.current().select_related("user").prefetch_related("assets")
    serializer_class = MemberSerializer


class OneMember(SettingsApi):
    @extend_schema(
        summary="Change a member's role or assets", request=MemberChangeSerializer, responses=MemberSerializer
    )
    def patch(self, request: Request, slug: str, pk: int) -> Response:
        self.one(Membership.objects.current(), pk)
        saved = members.edit(
            actor=self.actor, member_id=pk, **self.given(MemberChangeSerializer, partial=True)
        )
        return Response(MemberSerializer(saved).data)

    @extend_schema(summary="Remove a member, and reroute their findings", responses={204: None})
    def delete(self, request: Request, slug: str, pk: int) -> Response:
        members.remove(actor=self.actor, member_id=self.one(Membership.objects.current(), pk).pk)
        return Response(status=204)


@extend_schema_view(get=extend_schema(summary="List the open invitations"))
class Invitations(SettingsApi, ListApi):
    read_right = Right.MANAGE
    serializer_class = InvitationSerializer

    def get_queryset(self) -> QuerySet[Invitation]:
        return self.visible(
            Invitation.objects.usable().select_related("invited_by").prefetch_related("assets")
        )

    @extend_schema(
        summary="Invite someone", request=NewInvitationSerializer, responses={201: InvitedSerializer}
    )
    def post(self, request: Request, slug: str) -> Response:
        invited = members.invite(**self.acting, **self.given(NewInvitationSerializer))
        return self.answer(InvitedSerializer, invited, 201)


class OneInvitation(SettingsApi):
    @extend_schema(summary="Withdraw an invitation", responses={204: None})
    def delete(self, request: Request, slug: str, pk: int) -> Response:
        members.withdraw(actor=self.actor, invitation_id=self.one(Invitation.objects.all(), pk).pk)
        return Response(status=204)
