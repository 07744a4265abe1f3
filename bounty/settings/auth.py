"""Signing in, and limits on the rate of requests."""

from bounty.settings.environment import HOME, URL, env

AUTH_USER_MODEL = "programs.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "home"

ACCOUNT_ADAPTER = "triage.web.accounts.adapters.AccountAdapter"
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_SESSION_REMEMBER = True

BOUNTY_COUNTERS = HOME / "counters.sqlite3"
BOUNTY_API_RATE = env.int("BOUNTY_API_RATE", default=3000)
# How many proxies in front add to X-Forwarded-For. An https address means at least one.
ALLAUTH_TRUSTED_PROXY_COUNT = env.int("BOUNTY_PROXIES", default=int(URL.scheme == "https"))
