"""Signing in, and limits on the rate of requests."""

from django.core.exceptions import ImproperlyConfigured

from bounty.settings.environment import HOME, URL, number, text

AUTH_USER_MODEL = "programs.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator", "OPTIONS": options}
    for name, options in {
        "MinimumLength": {"min_length": 12},
        "UserAttributeSimilarity": {},
        "CommonPassword": {},
        "NumericPassword": {},
    }.items()
]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "home"
PASSWORD_RESET_TIMEOUT = 60 * 60

ACCOUNT_ADAPTER = "triage.web.accounts.adapters.AccountAdapter"
ACCOUNT_EMAIL_UNKNOWN_ACCOUNTS = False
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_LOGIN_ON_PASSWORD_RESET = False
ACCOUNT_LOGOUT_REDIRECT_URL = "account_login"
ACCOUNT_RATE_LIMITS = {
    "login": "60/m/ip",
    "login_failed": "20/m/ip,5/5m/key",
    "reset_password": "20/m/ip,5/h/key",
}
ACCOUNT_REAUTHENTICATION_METHODS = ["password", "mfa"]
ACCOUNT_REAUTHENTICATION_TIMEOUT = 10 * 60
ACCOUNT_SESSION_REMEMBER = True

MFA_ADAPTER = "triage.web.accounts.adapters.TotpAdapter"
MFA_ALLOW_UNVERIFIED_EMAIL = True
MFA_TOTP_ISSUER = "Bounty Triage"
MFA_TOTP_TOLERANCE = 1

SOCIALACCOUNT_ADAPTER = "triage.web.accounts.sso.SsoAdapter"
SOCIALACCOUNT_PROVIDERS = {}
if _issuer := text("BOUNTY_OIDC_ISSUER"):
    if not _issuer.startswith(("https://", "http://127.0.0.1:", "http://localhost:")):
        raise ImproperlyConfigured("BOUNTY_OIDC_ISSUER must start with https://")
    if not (text("BOUNTY_OIDC_CLIENT_ID") and text("BOUNTY_OIDC_CLIENT_SECRET")):
        raise ImproperlyConfigured(
            "BOUNTY_OIDC_ISSUER needs BOUNTY_OIDC_CLIENT_ID and BOUNTY_OIDC_CLIENT_SECRET"
        )
    _provider = {
        "provider_id": "sso",
        "name": text("BOUNTY_OIDC_NAME", "single sign-on"),
        "client_id": text("BOUNTY_OIDC_CLIENT_ID"),
        "secret": text("BOUNTY_OIDC_CLIENT_SECRET"),
        "settings": {"server_url": _issuer.rstrip("/"), "oauth_pkce_enabled": True},
    }
    SOCIALACCOUNT_PROVIDERS["openid_connect"] = {"APPS": [_provider]}

# allauth counts failed sign-ins here. A full cache drops entries, so it is too large to be filled on purpose.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "programs_cacheentry",
        "OPTIONS": {"MAX_ENTRIES": 100_000},
    },
    # Requests are counted outside the database, where a flood of them would hold up webhooks' writes.
    "throttle": {
        "BACKEND": "django.core.cache.backends.filebased.FileBasedCache",
        "LOCATION": HOME / "throttle",
        "OPTIONS": {"MAX_ENTRIES": 1000},
    },
}

BOUNTY_API_RATE = number("BOUNTY_API_RATE", 3000, least=0)
# How many proxies in front add to X-Forwarded-For. An https address means at least one.
ALLAUTH_TRUSTED_PROXY_COUNT = number("BOUNTY_PROXIES", int(URL.scheme == "https"), least=0)
