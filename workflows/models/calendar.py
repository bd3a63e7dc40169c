from django.db import models

from workflows.models.named import Named


class Calendar(Named):
    workweek = models.JSONField()
    holidays = models.JSONField(default=list, blank=True, help_text="A country, region or market; or dates.")
    dates = models.JSONField(default=list, blank=True)
    except_dates = models.JSONField(default=list, blank=True)
