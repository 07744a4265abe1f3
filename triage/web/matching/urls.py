from django.urls import path

from triage.web.matching import views

urlpatterns = [
    path("settings/matching/", views.matching_settings, name="settings-matching"),
    path("settings/matching/recluster/", views.recluster_preview, name="recluster-preview"),
    path("settings/matching/recluster/<int:pk>/", views.recluster, name="recluster"),
    path(
        "settings/matching/recluster/<int:pk>/apply/", views.conclude, {"apply": True}, name="recluster-apply"
    ),
    path(
        "settings/matching/recluster/<int:pk>/discard/",
        views.conclude,
        {"apply": False},
        name="recluster-discard",
    ),
]
