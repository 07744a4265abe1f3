"""Settings for notices, trackers and webhooks."""

from django.conf import settings
from django.contrib import messages
from django.db.models import Count, Max
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from triage.common.errors import BadInput, Conflict, NotFound
from triage.connectors.outbox.channels import OUTLETS
from triage.connectors.outbox.models import Channel, Job
from triage.connectors.outlet import Caution
from triage.programs.access import Right
from triage.web.access import ProgramRequest, program_view
from triage.web.outbox.forms import ChannelForm
from triage.web.refusals import refusal_add, refusals_as_messages
from triage.workflows.outbox import managing


def _channel(request: ProgramRequest, pk: int) -> Channel:
    return Channel.objects.within(request.program).get_visible(request.user, pk=pk)


@program_view(Right.MANAGE)
@require_GET
def overview(request: ProgramRequest) -> HttpResponse:
    jobs = Job.objects.visible_to(request.user).within(request.program).filter(lane=Job.Lane.CHANNEL)
    failures = dict(
        jobs.unfinished()
        .exclude(failing_since=None, doubted=False)
        .values_list("channel")
        .annotate(Count("pk"))
    )
    last = dict(jobs.filter(state=Job.State.DONE).values_list("channel").annotate(Max("finished_at")))
    channels = Channel.objects.visible_to(request.user).within(request.program)
    context = {
        "rows": [(channel, last.get(channel.pk), failures.get(channel.pk)) for channel in channels],
        "kinds": [(kind, Channel.Kind(kind).label, each.icon, each.about) for kind, each in OUTLETS.items()],
        "sends_mail": settings.BOUNTY_SENDS_MAIL,
    }
    return render(request, "outbox/channels.html", context)


def _page(
    request: ProgramRequest, channel: Channel, form: ChannelForm | None = None, secret: str = ""
) -> HttpResponse:
    context = {
        "channel": channel,
        "form": form or ChannelForm(None, channel),
        "about": OUTLETS[channel.kind].about,
        "secret": secret,
    }
    return render(request, "outbox/channel.html", context)


def _saved(request: ProgramRequest, channel: Channel) -> HttpResponse:
    messages.success(request, f"Saved {channel}.")
    if OUTLETS[channel.kind].check_on_save and channel.active:
        _tested(request, channel)
    return redirect("settings-notices", request.program.slug)


def _tested(request: ProgramRequest, channel: Channel) -> None:
    with refusals_as_messages(request):
        found = managing.channel_test(actor=request.user, channel_id=channel.pk)
        (messages.warning if isinstance(found, Caution) else messages.success)(request, found)


@program_view(Right.MANAGE)
@require_http_methods(["GET", "POST"])
def add(request: ProgramRequest, kind: str) -> HttpResponse:
    if kind not in OUTLETS:
        raise NotFound("No such kind of channel.")
    form = ChannelForm(request.POST or None, Channel(kind=kind))
    if form.is_valid():
        given = {"name": form.cleaned_data["name"], "kind": kind, "values": form.values()}
        try:
            channel, secret = managing.channel_add(actor=request.user, program_id=request.program.pk, **given)
        except (BadInput, Conflict) as error:
            refusal_add(form, error)
        else:
            return _page(request, channel, secret=secret) if secret else _saved(request, channel)
    return _page(request, Channel(kind=kind), form)


@program_view(Right.MANAGE)
@require_http_methods(["GET", "POST"])
def edit(request: ProgramRequest, pk: int) -> HttpResponse:
    channel = _channel(request, pk)
    form = ChannelForm(request.POST or None, channel)
    if form.is_valid():
        given = {"values": form.values(), "active": form.cleaned_data["active"]}
        try:
            channel = managing.channel_edit(actor=request.user, channel_id=pk, **given)
        except (BadInput, Conflict) as error:
            refusal_add(form, error)
        else:
            return _saved(request, channel)
    return _page(request, channel, form)


@program_view(Right.MANAGE)
@require_POST
def test(request: ProgramRequest, pk: int) -> HttpResponse:
    _tested(request, _channel(request, pk))
    return redirect("settings-notices", request.program.slug)


@program_view(Right.MANAGE)
@require_POST
def rotate(request: ProgramRequest, pk: int) -> HttpResponse:
    channel = _channel(request, pk)
    return _page(request, channel, secret=managing.channel_rotate(actor=request.user, channel_id=pk))


@program_view(Right.MANAGE)
@require_POST
def delete(request: ProgramRequest, pk: int) -> HttpResponse:
    channel = _channel(request, pk)
    managing.channel_delete(actor=request.user, channel_id=pk)
    messages.success(request, f"Removed {channel}.")
    return redirect("settings-notices", request.program.slug)
