from django.urls import path

from triage.web.overview import views

urlpatterns = [
    path("overview/", views.overview, name="overview"),
    path("overview/estimates/", views.estimates, name="overview-estimates"),
]
