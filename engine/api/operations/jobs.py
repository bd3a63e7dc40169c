from functools import partial

from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from deployments.rules.access import Right
from engine.actions.edit import Edit, edit_job
from engine.actions.instruction import Instruction
from engine.actions.jobs import act_on_job
from engine.api.operations.attempts import JobAttempt, JobLog, LogQuery, present_attempt, present_log
from engine.api.operations.collection import checked
from engine.api.operations.instructions import Forceful, JobRestart, JobSkip, Reasoned, with_actions
from engine.api.operations.messages import MessageLimit, MessagePageQuery, WithMessages, answers_message_page
from engine.api.operations.shapes import JobSummary, JobTree
from engine.gates.answer import Answer, answer_gate
from engine.job_search import JobFilter
from engine.logs import started_attempts
from engine.presenters.documents import Document, list_jobs, present_job
from engine.rules.actions import JOB_ACTIONS
from scheduling.acknowledge import acknowledge_job
from scheduling.models import Job
from workflows.lookup import find_workflow
from workflows.rules.errors import NotFound

BODIES = dict.fromkeys(JOB_ACTIONS, Forceful) | {"skip": JobSkip, "restart": JobRestart}
ANSWERED_WITH_JOBS = (
    "list",
    "retrieve",
    "partial_update",
    "ack",
    "approve",
    "reject",
    *(name.replace("-", "_") for name in BODIES),
)


class JobEdit(Reasoned):
    name = s.CharField(required=False)
    command = s.CharField(required=False, trim_whitespace=False)
    workflow = s.CharField(required=False, help_text="The name or id of the workflow that it embeds.")
    parameters = s.DictField(
        child=s.JSONField(allow_null=True),
        required=False,
        help_text="For a job on an agent: new values by dotted path, such as poll.every. Null removes one.",
    )


class JobAcknowledgement(Reasoned):
    take_over = s.BooleanField(required=False, help_text="Although somebody else has it.")


@with_actions(JOB_ACTIONS, BODIES, JobTree)
class Jobs(WithMessages):
    queryset = Job.objects.select_related("run__environment")
    serializer_class = JobSummary
    filterset_class = JobFilter
    right = Right.OPERATE
    meets_seal = ("partial_update",)
    rights = {"partial_update": Right.BUILD, "approve": Right.READ, "reject": Right.READ}
    queries = {
        "logs": LogQuery,
        "messages": MessagePageQuery,
        **dict.fromkeys(ANSWERED_WITH_JOBS, MessageLimit),
    }

    def list(self, request: Request) -> Response:
        """Jobs at every level, newest first, without their nested runs."""
        return self.page(partial(list_jobs, max_messages=self.max_messages, written=True))

    @extend_schema(responses=JobTree)
    def retrieve(self, request: Request, pk: str) -> Response:
        """A job with every run beneath it."""
        return Response(self._present(self.row("job")))

    @extend_schema(request=JobEdit, responses=JobTree)
    def partial_update(self, request: Request, pk: str) -> Response:
        """Change this built job, and not its workflow. It takes a Builder of the job's environment."""
        job, changes = self.row("job"), checked(JobEdit, request.data)
        if "workflow" in changes:
            target = find_workflow(changes["workflow"])
            changes["workflow"] = {"name": target.name, "id": str(target.pk)}
        return Response(self._present(edit_job(job, Edit(**changes), actor=self.caller)))

    @extend_schema(request=JobAcknowledgement, responses=JobTree)
    @action(detail=True, methods=["post"])
    def ack(self, request: Request, pk: str) -> Response:
        """Say that you have a failed or late job. It escalates no further, and no status changes."""
        job, given = self.row("job"), checked(JobAcknowledgement, request.data)
        return Response(self._present(acknowledge_job(job, actor=self.caller, **given)))

    @extend_schema(request=Reasoned, responses=JobTree)
    @action(detail=True, methods=["post"])
    def approve(self, request: Request, pk: str) -> Response:
        """Answer an approval with yes. It takes one of its `users`, or an Operator if it names none."""
        return self._answer(request, approves=True)

    @extend_schema(request=Reasoned, responses=JobTree)
    @action(detail=True, methods=["post"])
    def reject(self, request: Request, pk: str) -> Response:
        """Answer an approval with no, which fails it. It takes the same people as `approve`."""
        return self._answer(request, approves=False)

    def _answer(self, request: Request, *, approves: bool) -> Response:
        """A gate may name a viewer. With no job, nothing entitles any but an operator."""
        try:
            job = self.row("job")
        except NotFound:
            self.caller.require(Right.OPERATE)
            raise
        answer = Answer(approves, **checked(Reasoned, request.data))
        return Response(self._present(answer_gate(job, answer, actor=self.caller)))

    @extend_schema(parameters=[LogQuery], responses=JobLog)
    @action(detail=True)
    def logs(self, request: Request, pk: str) -> Response:
        """What an attempt printed. To follow it, pass each answer's `end` as `after` until `finished`."""
        return Response(present_log(self.row("job"), **self.query))

    @answers_message_page
    @action(detail=True)
    def messages(self, request: Request, pk: str) -> Response:
        """A page of the messages that it emitted, in order."""
        return self.message_page(self.row("job"))

    @extend_schema(responses=JobAttempt(many=True), filters=False)
    @action(detail=True, pagination_class=None)
    def attempts(self, request: Request, pk: str) -> Response:
        """Every attempt that was started, oldest first."""
        return Response([present_attempt(attempt) for attempt in started_attempts(self.row("job"))])

    def act(self, instruction: Instruction) -> Document:
        return self._present(act_on_job(self.row("job"), instruction, actor=self.caller))

    def _present(self, job: Job) -> Document:
        return present_job(job, max_messages=self.max_messages, written=True)
