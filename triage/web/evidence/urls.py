from django.urls import path

from triage.web.evidence import views

urlpatterns = [
    path("settings/evidence/", views.settings, name="settings-evidence"),
    path("settings/evidence/<int:pk>/refresh/", views.refresh_tree, name="tree-refresh"),
    path("settings/evidence/<int:pk>/remove/", views.remove_tree, name="tree-remove"),
    path("reports/<int:pk>/check/", views.check_again, name="evidence-check"),
]
