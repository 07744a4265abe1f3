from django.urls import path

from triage.api.outbox import channels, jobs, sync

urlpatterns = [
    path("outbox/", jobs.Jobs.as_view(), name="outbox"),
    path("outbox/retry-all/", jobs.RetryAll.as_view(), name="outbox-retry-all"),
    path("outbox/replies/", jobs.Unsent.as_view(), name="replies-unsent"),
    path("outbox/replies/export/", jobs.Export.as_view(), name="replies-export"),
    path("outbox/replies/sent/", jobs.MarkSent.as_view(), name="replies-sent"),
    path("outbox/<int:pk>/retry/", jobs.Retry.as_view(), name="outbox-retry"),
    path("outbox/<int:pk>/discard/", jobs.Discard.as_view(), name="outbox-discard"),
    path("reports/<int:pk>/insist/", jobs.Insist.as_view(), name="report-insist"),
    path("tickets/", jobs.Tickets.as_view(), name="tickets"),
    path("sources/<int:pk>/sync/", sync.SourceSync.as_view(), name="source-sync"),
    path("sources/<int:pk>/test/", sync.Test.as_view(), name="source-test"),
    path("sources/<int:pk>/poll/", sync.Poll.as_view(), name="source-poll"),
    path("sources/<int:pk>/backfill/", sync.Backfill.as_view(), name="source-backfill"),
    path("channels/", channels.Channels.as_view(), name="channels"),
    path("channels/<int:pk>/", channels.OneChannel.as_view(), name="channel"),
    path("channels/<int:pk>/test/", channels.Test.as_view(), name="channel-test"),
    path("channels/<int:pk>/rotate/", channels.Rotate.as_view(), name="channel-rotate"),
]
