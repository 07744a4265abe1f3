from django.contrib.auth.models import AbstractUser


class User(AbstractUser):
    """A member of staff. All their access comes from memberships: `is_superuser` grants nothing."""
