"""Only those of allauth's pages that we use are mounted, under the names that it looks for."""

from allauth.account import views as allauth
from allauth.mfa.base import views as mfa
from allauth.mfa.recovery_codes import views as recovery_codes
from allauth.mfa.totp import views as totp
from allauth.socialaccount.providers.openid_connect import views as oidc
from django.urls import include, path, re_path
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_http_methods
from django.views.generic import RedirectView

from triage.web.access import View, user_view
from triage.web.accounts import account, entrance, programs
from triage.web.accounts.sso import PROVIDER


def _form(view: View) -> View:
    return never_cache(require_http_methods(["GET", "HEAD", "POST"])(view))


def _leads_to(name: str) -> View:
    return require_GET(RedirectView.as_view(pattern_name=name))


signing_in = [
    path("login/", _form(entrance.SignIn.as_view()), name="account_login"),
    path("logout/", _form(allauth.logout), name="account_logout"),
    path("inactive/", allauth.account_inactive, name="account_inactive"),
    path("code/", _form(mfa.authenticate), name="mfa_authenticate"),
    path("sso/", entrance.sso, name="sso"),
    re_path(
        rf"^oidc/(?P<provider_id>{PROVIDER})/login/callback/$",
        require_GET(oidc.callback),
        name="openid_connect_callback",
    ),
    path("password/reset/", _form(entrance.ForgottenPassword.as_view()), name="account_reset_password"),
    path("password/reset/done/", allauth.password_reset_done, name="account_reset_password_done"),
    path("password/reset/key/done/", _leads_to("account_login"), name="account_reset_password_from_key_done"),
    re_path(
        r"^password/reset/key/(?P<uidb36>[0-9A-Za-z]+)-(?P<key>.+)/$",
        _form(allauth.password_reset_from_key),
        name="account_reset_password_from_key",
    ),
]

own_account = [
    path("", account.overview, name="account"),
    path("email/", account.email, name="account-email"),
    path("password/", account.password, name="account-password"),
    path("sso/", account.sso, name="account-sso"),
    path("tokens/", account.tokens, name="account-tokens"),
    path("tokens/new/", account.new_token, name="account-token-new"),
    path("tokens/<int:pk>/revoke/", account.revoke_token, name="account-token-revoke"),
    path("confirm/", user_view(_form(allauth.reauthenticate)), name="account_reauthenticate"),
    path("confirm/code/", user_view(_form(mfa.reauthenticate)), name="mfa_reauthenticate"),
    path("two-step/", user_view(_leads_to("account")), name="mfa_index"),
    path("two-step/on/", user_view(_form(totp.activate_totp)), name="mfa_activate_totp"),
    path("two-step/off/", user_view(_form(totp.deactivate_totp)), name="mfa_deactivate_totp"),
    path("two-step/codes/", user_view(recovery_codes.view_recovery_codes), name="mfa_view_recovery_codes"),
    path(
        "two-step/codes/new/",
        user_view(_form(recovery_codes.generate_recovery_codes)),
        name="mfa_generate_recovery_codes",
    ),
]

urlpatterns = [
    path("", programs.home, name="home"),
    path("programs/", programs.listing, name="programs"),
    path("programs/new/", programs.new, name="program-new"),
    path("setup/", entrance.first_run, name="first-run"),
    path("welcome/<str:secret>/", entrance.sign_in_link, name="sign-in-link"),
    path("join/<str:secret>/", entrance.invitation, name="invitation"),
    path("accounts/", include(signing_in)),
    path("account/", include(own_account)),
]
