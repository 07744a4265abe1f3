"""Asking for a password or a code again, so that an unattended session cannot take over its account."""

from functools import wraps
from typing import Any

from allauth.account.adapter import get_adapter
from allauth.account.decorators import reauthentication_required
from allauth.core.exceptions import ReauthenticationRequired
from django.contrib.auth.views import redirect_to_login
from django.http import HttpResponseBase

from triage.web.access import UserRequest, View, user_view


def proven_view(view: View) -> View:
    """allauth alone would park the posted form in the session, with any new password in it."""
    checked: View = reauthentication_required(view)

    @user_view
    @wraps(view)
    def guarded(request: UserRequest, **kwargs: Any) -> HttpResponseBase:
        try:
            return checked(request, **kwargs)
        except ReauthenticationRequired:
            methods = get_adapter().get_reauthentication_methods(request.user)
            return redirect_to_login(request.path, methods[0]["url"])

    return guarded
