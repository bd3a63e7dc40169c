import uuid

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("deployments", "0001_initial"),
        ("scheduling", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Pulse",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("up_since", models.DateTimeField()),
                ("last_beat", models.DateTimeField()),
                ("passes", models.BigIntegerField(default=0)),
                ("pass_seconds", models.FloatField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="Attempt",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("number", models.PositiveIntegerField()),
                ("order", models.JSONField(help_text="All that the agent needs to launch it.")),
                ("edited", models.BooleanField(default=False, help_text="The job had been edited.")),
                ("takes_slot", models.BooleanField(default=True)),
                ("state", models.CharField(default="queued", max_length=16)),
                ("seen", models.CharField(default="queued", max_length=16)),
                ("open", models.BooleanField(default=True, help_text="No pass has yet seen it end.")),
                (
                    "unreported",
                    models.BooleanField(default=True, help_text="Its agent may still have to do with it."),
                ),
                ("stop", models.BooleanField(default=False)),
                ("spool", models.CharField(blank=True, max_length=64)),
                ("ending", models.CharField(blank=True, max_length=16)),
                ("exit_code", models.IntegerField(null=True)),
                ("detail", models.TextField(blank=True)),
                ("output", models.JSONField(default=list)),
                ("queued_at", models.DateTimeField()),
                ("started_at", models.DateTimeField(null=True)),
                ("finished_at", models.DateTimeField(null=True)),
                (
                    "agent",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        to="scheduling.agent",
                    ),
                ),
                (
                    "environment",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        to="deployments.environment",
                    ),
                ),
                (
                    "job",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="tries", to="scheduling.job"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Item",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("index", models.PositiveIntegerField()),
                ("message", models.TextField()),
                ("state", models.CharField(default="pending", max_length=8)),
                (
                    "resume",
                    models.CharField(
                        blank=True, help_text="How its run is reset when its turn comes.", max_length=8
                    ),
                ),
                ("deadline", models.DateTimeField(null=True)),
                (
                    "paused_at",
                    models.DateTimeField(help_text="Since when its run is held in its own right.", null=True),
                ),
                ("result", models.TextField(blank=True)),
                ("error", models.TextField(blank=True)),
                (
                    "job",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="items",
                        to="scheduling.job",
                    ),
                ),
                (
                    "run",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="item",
                        to="scheduling.run",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="LogChunk",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("start", models.BigIntegerField()),
                ("end", models.BigIntegerField()),
                ("data", models.BinaryField()),
                (
                    "attempt",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="chunks",
                        to="engine.attempt",
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="attempt",
            index=models.Index(
                condition=models.Q(("open", True)), fields=["environment"], name="attempt_open"
            ),
        ),
        migrations.AddIndex(
            model_name="attempt",
            index=models.Index(
                condition=models.Q(("unreported", True)), fields=["agent"], name="attempt_unreported"
            ),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(fields=["job", "state", "index"], name="item_by_state"),
        ),
        migrations.AddConstraint(
            model_name="item",
            constraint=models.UniqueConstraint(fields=("job", "index"), name="item_once"),
        ),
        migrations.AddConstraint(
            model_name="logchunk",
            constraint=models.UniqueConstraint(fields=("attempt", "start"), name="log_chunk_once"),
        ),
    ]
