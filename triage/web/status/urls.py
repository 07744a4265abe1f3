from django.urls import path

from triage.web.status import views

urlpatterns = [
    path("healthz", views.healthz, name="healthz"),
    path("p/<slug:slug>/status/", views.status, name="status"),
]
