from django.urls import path

from triage.api.overview import views

urlpatterns = [path("overview/", views.Overview.as_view(), name="overview")]
