from django.urls import include, path

from triage.web.accounts import views

urlpatterns = [
    path("", views.home, name="home"),
    path("welcome/<str:secret>/", views.sign_in_link, name="sign-in-link"),
    path("accounts/", include("allauth.urls")),
]
