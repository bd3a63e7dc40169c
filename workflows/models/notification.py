from django.db import models

from workflows.models.named import Named


class Notification(Named):
    match = models.JSONField(default=dict, blank=True)
    urls = models.JSONField(help_text="Apprise URLs.")
