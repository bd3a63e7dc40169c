from django.db import models


class Message(models.Model):
    family = models.UUIDField(db_index=True)
    batch = models.CharField(max_length=64)
    index = models.PositiveIntegerField()
    text = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["batch", "index"], name="message_once")]

    def __str__(self) -> str:
        return f"{self.batch}[{self.index}]"
