from django.db import models


class CacheEntry(models.Model):
    """The table of Django's database cache, as a model so that migrating creates it.

    It holds counts of failed sign-ins and used authenticator codes, which every web process must share.
    """

    cache_key = models.CharField(max_length=255, primary_key=True)
    value = models.TextField()
    expires = models.DateTimeField(db_index=True)
