from django.urls import re_path

from triage.web.hooks import views

# The last slash is optional: a redirect would lose the body, and platforms may not retry.
urlpatterns = [re_path(r"^(?P<program>[-\w]{1,50})/(?P<name>[-\w]{1,100})/?$", views.receive, name="hook")]
