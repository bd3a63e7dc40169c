from django.db import models


class Delivery(models.Model):
    """One notice on its way to one URL. The row goes once it is sent, or given up and noted in the history."""

    notification = models.CharField(max_length=128)
    environment = models.TextField()
    url = models.TextField()
    receiver = models.CharField(max_length=64, help_text="A digest of the URL, which may go in a hint.")
    title = models.TextField()
    body = models.TextField()
    tone = models.CharField(max_length=8)
    tries = models.PositiveIntegerField(default=0)
    due_at = models.DateTimeField(db_index=True, help_text="Its next try, or the end of a sender's lease.")

    class Meta:
        verbose_name_plural = "deliveries"

    def __str__(self) -> str:
        return self.title
