from django.db import models

from triage.programs.models.user import User


class Credential(models.Model):
    """A secret that is shown once and kept only as a digest."""

    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)
    expires_at = models.DateTimeField()
    revoked_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        abstract = True


class ApiToken(Credential):
    user = models.ForeignKey(User, models.CASCADE, related_name="api_tokens")
    name = models.CharField(max_length=100, blank=True)


class SignInLink(Credential):
    user = models.ForeignKey(User, models.CASCADE, related_name="sign_in_links")
