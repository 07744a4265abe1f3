from django.urls import include, path

urlpatterns = [
    path("hooks/", include("triage.web.hooks.urls")),
    path("api/v1/", include("triage.api.urls")),
    path("", include("triage.web.urls")),
]
