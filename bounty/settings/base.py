"""Apps, pages, mail and logs."""

import logging
from pathlib import Path

from environ import Env

from bounty.settings.environment import HOME, URL, flag, parsed, text

BOUNTY_HOME = HOME
BOUNTY_URL = URL.geturl()
DEBUG = flag("BOUNTY_DEBUG")

INSTALLED_APPS = [
    "triage.cli",
    "triage.web",
    "triage.programs",
    "triage.findings",
    "triage.findings.deadlines",
    "triage.findings.matching",
    "triage.findings.routing",
    "triage.findings.search",
    "triage.findings.queue",
    "triage.evidence",
    "triage.disclosure",
    "triage.payouts",
    "triage.connectors",
    "triage.connectors.outbox",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.openid_connect",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "django_filters",
    "drf_spectacular",
    "rest_framework",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "csp.middleware.CSPMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "triage.web.refusals.RefusalMiddleware",
]

ROOT_URLCONF = "bounty.urls"
WSGI_APPLICATION = "bounty.wsgi.application"

_package = Path(__file__).resolve().parent.parent
_packaged_templates = _package / "templates"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_packaged_templates if _packaged_templates.is_dir() else _package.parent / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["triage.web.templatetags.versions"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "triage.web.context.chrome",
            ],
        },
    },
]
FORM_RENDERER = "django.forms.renderers.TemplatesSetting"

# Static files are served from the package itself, so installing needs no collectstatic step.
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True

USE_TZ = True
TIME_ZONE = "UTC"
USE_I18N = False

BOUNTY_SENDS_MAIL = bool(text("EMAIL_URL"))
globals().update(
    parsed("EMAIL_URL", Env.email_url_config, "look like smtp+tls://user:password@host:587", "dummymail://")
)
EMAIL_TIMEOUT = 20
DEFAULT_FROM_EMAIL = text("BOUNTY_MAIL_FROM", f"triage@{URL.hostname}")

logging.captureWarnings(True)
_level = parsed(
    "BOUNTY_LOG_LEVEL",
    lambda name: logging.getLevelNamesMapping()[name.upper()],
    "be INFO, WARNING or ERROR",
    "WARNING",
)
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"json": {"()": "triage.common.logs.JsonFormatter"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "json"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},
        "triage": {"level": _level},
    },
}
