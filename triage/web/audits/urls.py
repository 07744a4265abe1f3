from django.urls import path

from triage.web.audits import views

urlpatterns = [
    path("import/audits/<slug:name>/", views.audit_page, name="audit"),
    path("import/audits/<slug:name>/predates/", views.predates, name="audit-predates"),
]
