from django.urls import path

from triage.api.evidence import views

urlpatterns = [
    path("reports/<int:pk>/evidence/", views.Evidence.as_view(), name="report-evidence"),
    path("findings/<int:pk>/needs-info/", views.NeedsInfo.as_view(), name="finding-needs-info"),
    path("source-trees/", views.Trees.as_view(), name="trees"),
    path("source-trees/<int:pk>/", views.OneTree.as_view(), name="tree"),
    path("source-trees/<int:pk>/refresh/", views.Refresh.as_view(), name="tree-refresh"),
    path("excluded-classes/", views.ExcludedClasses.as_view(), name="excluded-classes"),
]
