from tests.access.route import MANAGE, TRIAGE, VIEW, Route, a_finding, once, report_id
from triage.connectors.models import Source
from triage.connectors.outbox.models import Job
from triage.connectors.outbox.notices import members_notify
from triage.workflows.change import begin
from triage.workflows.outbox import managing


@once
def job_id(cast):
    finding = a_finding(cast)
    with begin(cast.program.pk) as change:
        members_notify(change, user_ids=[cast.lead.pk], headline="Look", finding=finding)
    return Job.objects.filter(program=cast.program).latest("pk").pk


@once
def source_id(cast):
    """It has no credentials, so nothing is contacted."""
    cast.configure(sources=[{"name": "unconnected", "kind": "hackerone"}])
    return Source.objects.get(program=cast.program, name="unconnected").pk


@once
def channel_id(cast):
    given = {"name": "owners", "kind": "owners", "values": {}}
    return managing.channel_add(actor=cast.lead, program_id=cast.program.pk, **given)[0].pk


JOB, SOURCE, CHANNEL = {"pk": job_id}, {"pk": source_id}, {"pk": channel_id}

ROUTES = [
    *(
        route
        for side in ("", "api:")
        for route in (
            Route(f"{side}outbox", get=MANAGE),
            Route(f"{side}replies-export", get=MANAGE),
            Route(f"{side}replies-sent", post=TRIAGE),
            Route(f"{side}outbox-retry-all", post=MANAGE),
            Route(f"{side}outbox-retry", post=MANAGE, args=JOB),
            Route(f"{side}outbox-discard", post=MANAGE, args=JOB),
            Route(f"{side}report-insist", post=TRIAGE, args={"pk": report_id}),
            Route(f"{side}source-test", post=MANAGE, args=SOURCE),
            Route(f"{side}source-poll", post=MANAGE, args=SOURCE),
            Route(f"{side}source-backfill", post=MANAGE, args=SOURCE),
            Route(f"{side}channel-test", post=MANAGE, args=CHANNEL),
            Route(f"{side}channel-rotate", post=MANAGE, args=CHANNEL),
        )
    ),
    Route("source-sync", post=MANAGE, args=SOURCE),
    Route("settings-notices", get=MANAGE),
    Route("channel-add", get=MANAGE, post=MANAGE, args={"kind": "slack"}),
    Route("channel", get=MANAGE, post=MANAGE, args=CHANNEL),
    Route("channel-delete", post=MANAGE, args=CHANNEL),
    Route("api:source-sync", get=MANAGE, patch=MANAGE, args=SOURCE),
    Route("api:replies-unsent", get=MANAGE),
    Route("api:tickets", get=VIEW),
    Route("api:channels", get=MANAGE, post=MANAGE),
    Route("api:channel", get=MANAGE, patch=MANAGE, delete=MANAGE, args=CHANNEL),
]
