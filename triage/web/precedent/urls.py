from django.urls import path

from triage.web.precedent import others, panel

urlpatterns = [
    path("findings/<int:pk>/precedent-for/<int:other>/", panel.case, name="precedent-case"),
    path("findings/<int:pk>/others/", others.checklist, name="finding-others"),
    path("findings/<int:pk>/others/reject/", others.reject, name="finding-others-reject"),
]
