import datetime

import django.db.models.deletion
from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def create_default_environment(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    apps.get_model("deployments", "Environment").objects.create(name="default", name_key="default")


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("workflows", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Environment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=128)),
                ("name_key", models.TextField(editable=False, unique=True)),
                ("time_zone", models.CharField(default="UTC", max_length=128)),
                ("day_starts_at", models.DurationField(default=datetime.timedelta(0))),
                ("require_pinned", models.BooleanField(default=False)),
                ("max_running_jobs", models.PositiveIntegerField(default=100)),
                ("max_running_runs", models.PositiveIntegerField(blank=True, null=True)),
                ("resources", models.JSONField(blank=True, default=dict)),
                ("properties", models.JSONField(blank=True, default=dict)),
                ("transform_rules", models.JSONField(blank=True, default=list)),
            ],
            options={
                "ordering": ["name_key"],
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Deployment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("first_date", models.DateField(blank=True, null=True)),
                ("last_date", models.DateField(blank=True, null=True)),
                ("active", models.BooleanField(default=True)),
                ("rules", models.JSONField(blank=True, default=list)),
                (
                    "pinned_version",
                    models.ForeignKey(
                        blank=True,
                        help_text="Empty to follow the latest version.",
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        to="workflows.version",
                    ),
                ),
                (
                    "workflow",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="deployments",
                        to="workflows.workflow",
                    ),
                ),
                (
                    "environment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="deployments",
                        to="deployments.environment",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(("first_date__lte", models.F("last_date"))),
                        name="window_ends_after_it_starts",
                    )
                ],
            },
        ),
        migrations.RunPython(create_default_environment, migrations.RunPython.noop),
    ]
