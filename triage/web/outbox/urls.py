from django.urls import path

from triage.web.outbox import channels, jobs, sync

urlpatterns = [
    path("outbox/", jobs.outbox, name="outbox"),
    path("outbox/retry/", jobs.retry_all, name="outbox-retry-all"),
    path("outbox/replies/export/", jobs.replies_export, name="replies-export"),
    path("outbox/replies/sent/", jobs.replies_sent, name="replies-sent"),
    path("outbox/<int:pk>/retry/", jobs.retry, name="outbox-retry"),
    path("outbox/<int:pk>/discard/", jobs.discard, name="outbox-discard"),
    path("reports/<int:pk>/insist/", jobs.insist, name="report-insist"),
    path("sources/<int:pk>/sync/", sync.change, name="source-sync"),
    path("sources/<int:pk>/test/", sync.test, name="source-test"),
    path("sources/<int:pk>/poll/", sync.poll, name="source-poll"),
    path("sources/<int:pk>/backfill/", sync.backfill, name="source-backfill"),
    path("settings/notices/", channels.overview, name="settings-notices"),
    path("settings/notices/new/<slug:kind>/", channels.add, name="channel-add"),
    path("settings/notices/<int:pk>/", channels.edit, name="channel"),
    path("settings/notices/<int:pk>/test/", channels.test, name="channel-test"),
    path("settings/notices/<int:pk>/rotate/", channels.rotate, name="channel-rotate"),
    path("settings/notices/<int:pk>/delete/", channels.delete, name="channel-delete"),
]
