import uuid
from typing import TYPE_CHECKING, Any

from django.db import models

from workflows.rules.definition import forced_settings
from workflows.rules.references import WorkflowReference, matches, name_key
from workflows.rules.values import MAX_NAME_LENGTH

if TYPE_CHECKING:
    from workflows.models.version import Version


class WorkflowQuerySet(models.QuerySet["Workflow"]):
    def matching(self, reference: WorkflowReference) -> list["Workflow"]:
        """The indexes narrow the search; the matching rule decides."""
        candidates = self.filter(
            models.Q(id=reference.id) | models.Q(name_key=name_key(reference.name or ""))
        )
        return [workflow for workflow in candidates if matches(reference, workflow.id, workflow.name)]


class Workflow(models.Model):
    """A workflow's identity, and the fields of its draft that belong to no job."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    name = models.CharField(max_length=MAX_NAME_LENGTH)
    # Not unique: workflows that come from files with distinct ids may differ only by case.
    name_key = models.TextField(db_index=True, editable=False)
    revision = models.PositiveIntegerField(
        default=0, editable=False, help_text="Counts writes to the draft, so that a stale form is noticed."
    )

    description = models.TextField(blank=True)
    sub_workflow = models.BooleanField(default=False)
    allow_multi_instance = models.BooleanField(default=False)
    exclusive = models.BooleanField(default=False)
    auto_build_settings = models.JSONField(null=True, blank=True)
    calendar = models.CharField(max_length=MAX_NAME_LENGTH, blank=True)
    finish_by = models.CharField(max_length=8, blank=True, db_default="", default="")
    dates = models.JSONField(null=True, blank=True)
    properties = models.JSONField(null=True, blank=True)
    instances = models.JSONField(null=True, blank=True)
    events = models.JSONField(null=True, blank=True)

    objects = WorkflowQuerySet.as_manager()

    class Meta:
        ordering = ["name_key", "name"]
        constraints = [
            models.UniqueConstraint(fields=["name"], name="workflow_name_is_unique"),
            models.CheckConstraint(
                condition=models.Q(sub_workflow=False)
                | models.Q(allow_multi_instance=True, auto_build_settings__isnull=True),
                name="sub_workflow_is_multi_instance_without_auto_build",
            ),
        ]

    def __str__(self) -> str:
        return self.name

    def save(self, *args: Any, **options: Any) -> None:
        derived = self.derive()
        if options.get("update_fields"):
            options["update_fields"] = {*options["update_fields"], *derived}
        super().save(*args, **options)

    def derive(self) -> set[str]:
        """Sets the columns that follow from a write, and names them."""
        derived = {
            "name_key": name_key(self.name),
            "revision": self.revision + 1,
            **forced_settings(sub_workflow=self.sub_workflow),
        }
        for field, value in derived.items():
            setattr(self, field, value)
        return set(derived)

    def latest_version(self) -> "Version | None":
        return self.versions.order_by("number").last()
