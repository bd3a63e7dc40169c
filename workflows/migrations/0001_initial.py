import uuid

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Calendar",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=128)),
                ("name_key", models.TextField(editable=False, unique=True)),
                ("workweek", models.JSONField()),
                (
                    "holidays",
                    models.JSONField(
                        blank=True, default=list, help_text="A country, region or market; or dates."
                    ),
                ),
                ("dates", models.JSONField(blank=True, default=list)),
                ("except_dates", models.JSONField(blank=True, default=list)),
            ],
            options={
                "ordering": ["name_key"],
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="DraftJob",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("position", models.PositiveIntegerField(default=0)),
                ("name", models.CharField(max_length=128)),
                ("description", models.TextField(blank=True)),
                (
                    "type",
                    models.CharField(
                        choices=[
                            ("agent:command", "agent:command"),
                            ("internal:null", "internal:null"),
                            ("internal:workflow-container", "internal:workflow-container"),
                            ("internal:sub-workflow", "internal:sub-workflow"),
                            ("agent:wait-for-file", "agent:wait-for-file"),
                        ],
                        max_length=32,
                    ),
                ),
                ("parameters", models.JSONField(blank=True, default=dict)),
                ("disabled", models.BooleanField(default=False)),
                ("start", models.CharField(blank=True, max_length=8)),
                ("latest_start", models.CharField(blank=True, max_length=8)),
                ("late_to_start", models.CharField(blank=True, max_length=8)),
                ("late_to_finish", models.CharField(blank=True, max_length=8)),
                ("timeout", models.CharField(blank=True, max_length=32)),
                ("retry", models.JSONField(blank=True, null=True)),
                ("allow_failure", models.BooleanField(default=False)),
                ("success_exit_codes", models.JSONField(blank=True, null=True)),
                ("rerun", models.CharField(blank=True, max_length=16)),
                ("repeat", models.JSONField(blank=True, null=True)),
                ("pool", models.CharField(default="default", max_length=128)),
                ("run_on", models.CharField(default="any", max_length=16)),
                ("working_directory", models.TextField(blank=True)),
                ("secrets", models.JSONField(blank=True, null=True)),
                ("resources", models.JSONField(blank=True, null=True)),
                ("priority", models.IntegerField(default=0)),
                ("properties", models.JSONField(blank=True, null=True)),
                ("instances", models.JSONField(blank=True, null=True)),
                ("events", models.JSONField(blank=True, null=True)),
            ],
            options={
                "ordering": ["position", "id"],
            },
        ),
        migrations.CreateModel(
            name="Notification",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=128)),
                ("name_key", models.TextField(editable=False, unique=True)),
                ("match", models.JSONField(blank=True, default=dict)),
                ("urls", models.JSONField(help_text="Apprise URLs.")),
            ],
            options={
                "ordering": ["name_key"],
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Version",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("document", models.JSONField()),
                ("author", models.TextField()),
                ("comment", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="DraftDependency",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("position", models.PositiveIntegerField(default=0)),
                ("job", models.CharField(blank=True, max_length=128)),
                ("when", models.CharField(default="success", max_length=16)),
                ("required", models.BooleanField(blank=True, null=True)),
                ("workflow", models.JSONField(blank=True, null=True)),
                ("day_offset", models.IntegerField(default=0)),
                ("previous", models.BooleanField(default=False)),
                (
                    "successor",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="dependencies",
                        to="workflows.draftjob",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "draft dependencies",
                "ordering": ["position", "id"],
            },
        ),
        migrations.CreateModel(
            name="History",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                ("actor", models.TextField()),
                ("action", models.CharField(max_length=64)),
                ("subject_type", models.CharField(max_length=32)),
                ("subject", models.TextField()),
                ("environment", models.TextField(blank=True)),
                ("run_id", models.BigIntegerField(blank=True, null=True)),
                ("job_id", models.BigIntegerField(blank=True, null=True)),
                ("before", models.JSONField(blank=True, null=True)),
                ("after", models.JSONField(blank=True, null=True)),
                ("reason", models.TextField(blank=True)),
            ],
            options={
                "verbose_name_plural": "history",
                "indexes": [
                    models.Index(
                        condition=models.Q(("run_id__isnull", False)),
                        fields=["run_id"],
                        name="history_of_run",
                    ),
                    models.Index(
                        condition=models.Q(("job_id__isnull", False)),
                        fields=["job_id"],
                        name="history_of_job",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Reference",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("job", models.CharField(max_length=128)),
                (
                    "kind",
                    models.CharField(
                        choices=[("embedding", "Embedding"), ("dependency", "Dependency")], max_length=16
                    ),
                ),
                ("target_id", models.UUIDField(blank=True, db_index=True, null=True)),
                ("target_name", models.CharField(blank=True, max_length=128)),
                ("target_key", models.TextField(blank=True, db_index=True)),
                (
                    "version",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="references",
                        to="workflows.version",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Workflow",
            fields=[
                (
                    "id",
                    models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False),
                ),
                ("name", models.CharField(max_length=128)),
                ("name_key", models.TextField(db_index=True, editable=False)),
                (
                    "revision",
                    models.PositiveIntegerField(
                        default=0,
                        editable=False,
                        help_text="Counts writes to the draft, so that a stale form is noticed.",
                    ),
                ),
                ("description", models.TextField(blank=True)),
                ("sub_workflow", models.BooleanField(default=False)),
                ("allow_multi_instance", models.BooleanField(default=False)),
                ("auto_build_settings", models.JSONField(blank=True, null=True)),
                ("calendar", models.CharField(blank=True, max_length=128)),
                ("properties", models.JSONField(blank=True, null=True)),
                ("instances", models.JSONField(blank=True, null=True)),
                ("events", models.JSONField(blank=True, null=True)),
            ],
            options={
                "ordering": ["name_key", "name"],
                "constraints": [
                    models.UniqueConstraint(fields=("name",), name="workflow_name_is_unique"),
                    models.CheckConstraint(
                        condition=models.Q(
                            ("sub_workflow", False),
                            models.Q(("allow_multi_instance", True), ("auto_build_settings__isnull", True)),
                            _connector="OR",
                        ),
                        name="sub_workflow_is_multi_instance_without_auto_build",
                    ),
                ],
            },
        ),
        migrations.AddField(
            model_name="version",
            name="workflow",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="versions", to="workflows.workflow"
            ),
        ),
        migrations.AddField(
            model_name="draftjob",
            name="workflow",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="jobs", to="workflows.workflow"
            ),
        ),
        migrations.CreateModel(
            name="DraftFrequency",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("position", models.PositiveIntegerField(default=0)),
                ("every", models.JSONField(blank=True, null=True)),
                ("day", models.IntegerField(blank=True, null=True)),
                ("workday", models.IntegerField(blank=True, null=True)),
                ("of", models.CharField(blank=True, max_length=16)),
                ("rrule", models.TextField(blank=True)),
                ("calendar", models.CharField(blank=True, max_length=128)),
                ("on_request", models.BooleanField(default=False)),
                ("if_not_workday", models.CharField(default="run", max_length=16)),
                ("offset", models.IntegerField(default=0)),
                ("first_date", models.DateField(blank=True, null=True)),
                ("last_date", models.DateField(blank=True, null=True)),
                ("start", models.CharField(blank=True, max_length=8)),
                ("build", models.CharField(blank=True, max_length=16)),
                (
                    "job",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="frequencies",
                        to="workflows.draftjob",
                    ),
                ),
                (
                    "workflow",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="frequencies",
                        to="workflows.workflow",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "draft frequencies",
                "ordering": ["position", "id"],
            },
        ),
        migrations.AddConstraint(
            model_name="version",
            constraint=models.UniqueConstraint(
                fields=("workflow", "number"), name="version_number_is_unique"
            ),
        ),
    ]
