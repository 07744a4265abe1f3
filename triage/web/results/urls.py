from django.urls import path

from triage.web.results import views

urlpatterns = [path("results/", views.results, name="results")]
