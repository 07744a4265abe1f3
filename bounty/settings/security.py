"""Keys, hosts, cookies and the Content-Security-Policy."""

from bounty.home import stored_key
from bounty.settings.environment import HOME, URL, listed, text

SECRET_KEY = text("BOUNTY_SECRET_KEY") or stored_key(HOME / "secret.key")
SECRET_KEY_FALLBACKS = listed("BOUNTY_OLD_SECRET_KEYS")

ALLOWED_HOSTS = [URL.hostname, "127.0.0.1", "localhost", "[::1]", *listed("BOUNTY_ALLOWED_HOSTS")]
CSRF_TRUSTED_ORIGINS = [URL.geturl()]

# An https address means a TLS proxy stands in front, and sets X-Forwarded-Proto.
_https = URL.scheme == "https"
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https") if _https else None
SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = _https
SECURE_REDIRECT_EXEMPT = [r"^healthz$", r"^metrics$"]
SECURE_HSTS_SECONDS = 31_536_000 if _https else 0
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = _https

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'none'"],
        "script-src": ["'self'"],
        "style-src": ["'self'"],
        "img-src": ["'self'", "data:"],
        "font-src": ["'self'"],
        "connect-src": ["'self'"],
        "form-action": ["'self'"],
        "base-uri": ["'none'"],
        "frame-ancestors": ["'none'"],
    },
}
