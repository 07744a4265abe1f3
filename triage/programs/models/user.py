from django.contrib.auth.models import AbstractUser
from django.db import models
from django.db.models.functions import Upper


class User(AbstractUser):
    """A member of staff. All their access comes from memberships: `is_superuser` grants nothing."""

    class Meta:
        # Signing in ignores case.
        constraints = [models.UniqueConstraint(Upper("username"), name="one_user_per_name")]
