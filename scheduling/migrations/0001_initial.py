import datetime

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("deployments", "0001_initial"),
        ("workflows", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Agent",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=128, unique=True)),
                ("host", models.CharField(max_length=255)),
                ("pools", models.JSONField(default=list)),
                ("environments", models.JSONField(default=list)),
                ("slots", models.PositiveIntegerField()),
                (
                    "spool",
                    models.CharField(
                        help_text="Changes whenever the spool may have lost entries.", max_length=64
                    ),
                ),
                ("last_seen", models.DateTimeField()),
                ("stopped", models.BooleanField(default=False)),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("workflow_name", models.CharField(max_length=128)),
                ("workflow_key", models.TextField()),
                ("version", models.PositiveIntegerField()),
                ("instance", models.CharField(blank=True, max_length=128)),
                ("ordinal", models.PositiveIntegerField(default=1)),
                ("name", models.TextField()),
                ("path", models.TextField(blank=True)),
                ("schedule_date", models.DateField()),
                ("time_zone", models.CharField(max_length=64)),
                ("day_starts_at", models.DurationField(default=datetime.timedelta)),
                ("calendar", models.CharField(blank=True, max_length=128)),
                ("environment_properties", models.JSONField(default=dict)),
                ("properties", models.JSONField(default=dict)),
                ("events", models.JSONField(default=list)),
                (
                    "parent_run_id",
                    models.BigIntegerField(
                        help_text="Its parent job's run, to save reading that job.", null=True
                    ),
                ),
                (
                    "index",
                    models.PositiveIntegerField(
                        default=0, help_text="Which message of a for-each job; else 0."
                    ),
                ),
                ("depth", models.PositiveIntegerField(default=0)),
                (
                    "family",
                    models.UUIDField(
                        db_index=True, help_text="Shared by a tree and whatever was detached from it."
                    ),
                ),
                (
                    "runs_beneath",
                    models.PositiveIntegerField(default=0, help_text="Counted on the root only."),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("WAIT_TO_START", "WAIT_TO_START"),
                            ("WAIT_CONTAINER_JOB", "WAIT_CONTAINER_JOB"),
                            ("ON_HOLD", "ON_HOLD"),
                            ("PARENT_HOLD", "PARENT_HOLD"),
                            ("IN_PROCESS", "IN_PROCESS"),
                            ("COMPLETED", "COMPLETED"),
                            ("FAILED", "FAILED"),
                            ("CANCELLED", "CANCELLED"),
                        ],
                        max_length=24,
                    ),
                ),
                ("open_jobs", models.PositiveIntegerField()),
                ("started", models.BooleanField(default=False)),
                ("held", models.BooleanField(default=False)),
                ("parent_held", models.BooleanField(default=False)),
                (
                    "forced",
                    models.BooleanField(
                        default=False, help_text="Started regardless of its date and the queue."
                    ),
                ),
                ("cancelled", models.BooleanField(default=False)),
                ("reaped", models.BooleanField(default=False)),
                (
                    "superseded",
                    models.BooleanField(
                        default=False, help_text="Its for-each job has read other input since."
                    ),
                ),
                (
                    "set_aside",
                    models.BooleanField(
                        default=False, help_text="It broke a pass, and waits for an operator."
                    ),
                ),
                (
                    "placed",
                    models.BooleanField(
                        default=False, help_text="Holds one of the places of maxRunningRuns."
                    ),
                ),
                (
                    "queue_reported",
                    models.BooleanField(default=False, help_text="Its wait for capacity has been announced."),
                ),
                (
                    "origin",
                    models.BigIntegerField(help_text="The first of the events that set it going.", null=True),
                ),
                ("due_at", models.DateTimeField(help_text="From when a top-level run may start.", null=True)),
                (
                    "description",
                    models.TextField(blank=True, help_text="The job at fault, and what happened to it."),
                ),
                ("fault", models.CharField(blank=True, max_length=16)),
                ("input", models.JSONField(default=list)),
                ("output", models.JSONField(default=list)),
                ("built_at", models.DateTimeField()),
                ("started_at", models.DateTimeField(null=True)),
                ("finished_at", models.DateTimeField(null=True)),
                (
                    "environment",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        to="deployments.environment",
                    ),
                ),
                (
                    "root",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="descendants",
                        to="scheduling.run",
                    ),
                ),
                (
                    "workflow",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, to="workflows.workflow"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Delivery",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("notification", models.CharField(max_length=128)),
                ("environment", models.TextField()),
                ("url", models.TextField()),
                (
                    "receiver",
                    models.CharField(help_text="A digest of the URL, which may go in a hint.", max_length=64),
                ),
                ("title", models.TextField()),
                ("body", models.TextField()),
                ("tone", models.CharField(max_length=8)),
                ("tries", models.PositiveIntegerField(default=0)),
                (
                    "due_at",
                    models.DateTimeField(
                        db_index=True, help_text="Its next try, or the end of a sender's lease."
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "deliveries",
            },
        ),
        migrations.CreateModel(
            name="Job",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("position", models.PositiveIntegerField()),
                ("name", models.TextField()),
                (
                    "source",
                    models.CharField(
                        help_text="Its name in the workflow, before any fan-out.", max_length=128
                    ),
                ),
                ("type", models.CharField(max_length=32)),
                ("task", models.JSONField(default=dict, help_text="Its own copy of the task definition.")),
                ("options", models.JSONField(default=dict, help_text="The rest of its definition.")),
                ("needs", models.JSONField(default=list)),
                (
                    "successors",
                    models.JSONField(default=list, help_text="Ranges of positions, each as [first, copies]."),
                ),
                (
                    "agent",
                    models.CharField(
                        blank=True, help_text="The one agent that may run it, if any.", max_length=128
                    ),
                ),
                ("priority", models.IntegerField(default=0)),
                ("built_status", models.CharField(max_length=24)),
                ("edited", models.BooleanField(default=False)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("WAIT_START_TIME", "WAIT_START_TIME"),
                            ("WAIT_JOB_DEPENDENCY", "WAIT_JOB_DEPENDENCY"),
                            ("WAIT_RESOURCE", "WAIT_RESOURCE"),
                            ("WAIT_TO_START", "WAIT_TO_START"),
                            ("JOB_TO_BE_SKIPPED", "JOB_TO_BE_SKIPPED"),
                            ("ON_HOLD", "ON_HOLD"),
                            ("STARTING", "STARTING"),
                            ("RUNNING", "RUNNING"),
                            ("FAILED_PENDING_TERM", "FAILED_PENDING_TERM"),
                            ("FINISHED_OK", "FINISHED_OK"),
                            ("MARKED_FINISHED_OK", "MARKED_FINISHED_OK"),
                            ("SKIPPED", "SKIPPED"),
                            ("FAILED", "FAILED"),
                            ("MARKED_FAILED", "MARKED_FAILED"),
                            ("INITIALIZATION_ERROR", "INITIALIZATION_ERROR"),
                            ("MISSED_START_TIME", "MISSED_START_TIME"),
                            ("CANCELLED", "CANCELLED"),
                            ("NOT_RUN", "NOT_RUN"),
                        ],
                        max_length=24,
                    ),
                ),
                ("waiting_reason", models.TextField(blank=True)),
                ("description", models.TextField(blank=True)),
                (
                    "expansion_failed",
                    models.BooleanField(default=False, help_text="The description is a failed expansion's."),
                ),
                (
                    "inherited_failure",
                    models.BooleanField(default=False, help_text="The job at fault is beneath it."),
                ),
                ("late", models.CharField(blank=True, max_length=8)),
                ("fault", models.CharField(blank=True, max_length=16)),
                ("exit_code", models.IntegerField(null=True)),
                (
                    "set_aside",
                    models.BooleanField(
                        default=False, help_text="It broke a pass, and waits for an operator."
                    ),
                ),
                ("due_at", models.DateTimeField(help_text="When a pass must next look at it.", null=True)),
                (
                    "lane",
                    models.TextField(blank=True, help_text="What it queues for; empty unless it is ready."),
                ),
                (
                    "awaited",
                    models.PositiveIntegerField(
                        help_text="A predecessor known not to have ended.", null=True
                    ),
                ),
                (
                    "awaits_workflow",
                    models.TextField(blank=True, help_text="The other workflow whose changes wake it."),
                ),
                ("holding", models.BooleanField(default=False, help_text="It holds its resources.")),
                (
                    "forced",
                    models.BooleanField(
                        default=False, help_text="Starts regardless of time and dependencies."
                    ),
                ),
                ("waived", models.BooleanField(default=False, help_text="Starts regardless of latestStart.")),
                (
                    "confirmed",
                    models.BooleanField(
                        default=False, help_text="May run once more, despite `rerun: confirm`."
                    ),
                ),
                (
                    "resolved",
                    models.BooleanField(default=False, help_text="An operator decided how it ended."),
                ),
                (
                    "skip_on_release",
                    models.BooleanField(default=False, help_text="It was held while waiting to be skipped."),
                ),
                ("stop", models.CharField(blank=True, max_length=8)),
                (
                    "resume",
                    models.CharField(
                        blank=True, help_text="How it takes up its nested runs again.", max_length=8
                    ),
                ),
                (
                    "parked_status",
                    models.CharField(blank=True, help_text="What it returns to if revived.", max_length=24),
                ),
                ("attempt", models.UUIDField(help_text="The attempt whose result counts.", null=True)),
                ("attempts", models.PositiveIntegerField(default=0)),
                ("retries", models.PositiveIntegerField(default=0)),
                ("cycles", models.PositiveIntegerField(default=0)),
                (
                    "input_fixed",
                    models.BooleanField(default=False, help_text="A for-each job has read its messages."),
                ),
                ("output", models.JSONField(default=list)),
                (
                    "errors",
                    models.JSONField(
                        default=list, help_text="The messages for its `when: failure` successors."
                    ),
                ),
                ("planned_start", models.DateTimeField()),
                (
                    "not_before",
                    models.DateTimeField(help_text="The start of its next retry or cycle.", null=True),
                ),
                ("ready_at", models.DateTimeField(null=True)),
                ("first_started_at", models.DateTimeField(null=True)),
                ("deadline", models.DateTimeField(null=True)),
                ("paused_at", models.DateTimeField(null=True)),
                ("started_at", models.DateTimeField(null=True)),
                ("finished_at", models.DateTimeField(null=True)),
                (
                    "environment",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        to="deployments.environment",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Blueprint",
            fields=[
                (
                    "run",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="scheduling.run",
                    ),
                ),
                ("document", models.JSONField()),
                (
                    "overrides",
                    models.JSONField(default=dict, help_text="The properties that were set for the build."),
                ),
            ],
        ),
        migrations.AddField(
            model_name="run",
            name="parent_job",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="nested_runs",
                to="scheduling.job",
            ),
        ),
        migrations.AddField(
            model_name="job",
            name="run",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="jobs",
                to="scheduling.run",
            ),
        ),
        migrations.CreateModel(
            name="Message",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("family", models.UUIDField(db_index=True)),
                ("batch", models.CharField(max_length=64)),
                ("index", models.PositiveIntegerField()),
                ("text", models.TextField()),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("batch", "index"), name="message_once")],
            },
        ),
        migrations.CreateModel(
            name="NightlyBuild",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("date", models.DateField()),
                ("missed", models.BooleanField(default=False)),
                ("report", models.JSONField(default=dict)),
                ("finished_at", models.DateTimeField()),
                (
                    "environment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="deployments.environment"
                    ),
                ),
            ],
            options={
                "ordering": ["-date"],
            },
        ),
        migrations.CreateModel(
            name="QueuedBuild",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("workflow_name", models.CharField(max_length=128)),
                ("schedule_date", models.DateField()),
                (
                    "options",
                    models.JSONField(default=dict, help_text="The rest of the request, until it is settled."),
                ),
                ("actor", models.TextField()),
                (
                    "key",
                    models.CharField(blank=True, help_text="The actor's idempotency key.", max_length=255),
                ),
                (
                    "digest",
                    models.CharField(
                        help_text="Tells a repeat from another request with that key.", max_length=64
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[("queued", "Queued"), ("done", "Done"), ("failed", "Failed")],
                        default="queued",
                        max_length=8,
                    ),
                ),
                ("report", models.JSONField(null=True)),
                ("error", models.JSONField(help_text="The code and message of the refusal.", null=True)),
                ("queued_at", models.DateTimeField()),
                ("finished_at", models.DateTimeField(null=True)),
                (
                    "environment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="deployments.environment"
                    ),
                ),
                (
                    "workflow",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, to="workflows.workflow"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="AutoBuilt",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("schedule_date", models.DateField()),
                ("instance", models.CharField(blank=True, max_length=128)),
                (
                    "environment",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="deployments.environment",
                    ),
                ),
                (
                    "workflow",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="workflows.workflow"),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("environment", "workflow", "schedule_date", "instance"),
                        name="auto_built_once",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Event",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("text", models.TextField(help_text="As it was written, with its tokens unfilled.")),
                (
                    "tokens",
                    models.JSONField(default=dict, help_text="What its tokens stood for when it was fired."),
                ),
                (
                    "actor",
                    models.TextField(help_text="Who sent it; the engine, for one that a job or a run fired."),
                ),
                (
                    "sender",
                    models.TextField(blank=True, help_text="The path of the job or run that fired it."),
                ),
                (
                    "occasion",
                    models.CharField(blank=True, help_text="The `when` that fired it.", max_length=8),
                ),
                ("run_id", models.BigIntegerField(null=True)),
                ("job_id", models.BigIntegerField(null=True)),
                ("schedule_date", models.DateField(help_text="What a blank date means.")),
                (
                    "origin",
                    models.BigIntegerField(help_text="The first of the events that led to it.", null=True),
                ),
                (
                    "outcome",
                    models.CharField(
                        choices=[("pending", "Pending"), ("applied", "Applied"), ("refused", "Refused")],
                        default="pending",
                        max_length=8,
                    ),
                ),
                ("message", models.TextField(blank=True)),
                ("sent_at", models.DateTimeField()),
                ("settled_at", models.DateTimeField(null=True)),
                (
                    "environment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="deployments.environment"
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("outcome", "pending")),
                        fields=["environment", "id"],
                        name="event_pending",
                    ),
                    models.Index(
                        condition=models.Q(("occasion", "late")), fields=["run_id"], name="event_late"
                    ),
                    models.Index(
                        condition=models.Q(("origin__isnull", False)),
                        fields=["origin"],
                        name="event_by_origin",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Execution",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("schedule_date", models.DateField()),
                ("job", models.CharField(help_text="A digest of the job's path.", max_length=64)),
                (
                    "environment",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="deployments.environment",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("environment", "schedule_date", "job"), name="execution_once"
                    )
                ],
            },
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["environment", "schedule_date", "depth"], name="run_by_date"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["workflow_key", "schedule_date"], name="run_by_workflow"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(("due_at__isnull", False)),
                fields=["environment", "due_at"],
                name="run_due",
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(("placed", True)), fields=["environment"], name="run_placed"
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(("finished_at__isnull", True)),
                fields=["environment", "status"],
                name="run_unfinished",
            ),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.UniqueConstraint(
                condition=models.Q(("depth", 0)),
                fields=("environment", "workflow", "schedule_date", "instance", "ordinal"),
                name="top_level_run_once",
            ),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.UniqueConstraint(fields=("parent_job", "index"), name="nested_run_once"),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(
                condition=models.Q(("due_at__isnull", False)),
                fields=["environment", "due_at"],
                name="job_due",
            ),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(
                condition=models.Q(("lane__gt", "")),
                fields=["environment", "lane", "-priority", "id"],
                name="job_queue",
            ),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(
                condition=models.Q(("holding", True)), fields=["environment"], name="job_holding"
            ),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(
                condition=models.Q(
                    (
                        "status__in",
                        ["FAILED", "INITIALIZATION_ERROR", "MARKED_FAILED", "MISSED_START_TIME", "ON_HOLD"],
                    ),
                    models.Q(
                        ("finished_at", None),
                        models.Q(("late__gt", ""), ("expansion_failed", True), _connector="OR"),
                    ),
                    ("set_aside", True),
                    _connector="OR",
                ),
                fields=["environment", "run"],
                name="job_notable",
            ),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(
                condition=models.Q(("awaits_workflow__gt", "")),
                fields=["environment", "awaits_workflow"],
                name="job_awaits",
            ),
        ),
        migrations.AddConstraint(
            model_name="job",
            constraint=models.UniqueConstraint(fields=("run", "position"), name="job_position_once"),
        ),
        migrations.AddConstraint(
            model_name="nightlybuild",
            constraint=models.UniqueConstraint(fields=("environment", "date"), name="nightly_build_once"),
        ),
        migrations.AddIndex(
            model_name="queuedbuild",
            index=models.Index(condition=models.Q(("status", "queued")), fields=["id"], name="build_queued"),
        ),
        migrations.AddConstraint(
            model_name="queuedbuild",
            constraint=models.UniqueConstraint(
                condition=models.Q(("key", ""), _negated=True), fields=("actor", "key"), name="build_key_once"
            ),
        ),
    ]
