from django.urls import path

from triage.api.precedent import views

urlpatterns = [
    path("precedent/", views.ReportsPrecedent.as_view(), name="precedent"),
    path("findings/<int:pk>/precedent/", views.FindingPrecedent.as_view(), name="finding-precedent"),
    path("findings/<int:pk>/others/", views.Others.as_view(), name="finding-others"),
    path("findings/<int:pk>/others/reject/", views.RejectOthers.as_view(), name="finding-others-reject"),
]
