from django.urls import path

from triage.web.settings import members, views

urlpatterns = [
    path("settings/", views.program, name="settings"),
    path("settings/assets/", views.assets, name="settings-assets"),
    path("settings/assets/<int:pk>/", views.asset, name="settings-asset"),
    path("settings/assets/<int:pk>/remove/", views.remove_asset, name="settings-asset-remove"),
    path("settings/replies/", views.replies, name="settings-replies"),
    path("settings/members/", members.team, name="settings-members"),
    path("settings/members/<int:pk>/", members.member, name="settings-member"),
    path("settings/members/<int:pk>/remove/", members.remove, name="settings-member-remove"),
    path("settings/invitations/<int:pk>/withdraw/", members.withdraw, name="settings-invitation-withdraw"),
]
