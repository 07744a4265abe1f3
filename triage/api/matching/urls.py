from django.urls import path

from triage.api.matching import views

urlpatterns = [
    path("matching/", views.Matching.as_view(), name="matching"),
    path("matching/reclusters/", views.Reclusters.as_view(), name="reclusters"),
    path("matching/reclusters/<int:pk>/", views.OneRecluster.as_view(), name="recluster"),
    path("matching/reclusters/<int:pk>/moves/", views.Moves.as_view(), name="recluster-moves"),
    path("matching/reclusters/<int:pk>/apply/", views.Apply.as_view(), name="recluster-apply"),
    path("matching/reclusters/<int:pk>/discard/", views.Discard.as_view(), name="recluster-discard"),
    path("reports/<int:pk>/compare/<int:other>/", views.Comparison.as_view(), name="report-compare"),
]
