"""The services that one process hosts: any mix of web, scheduler and agent."""

import socket
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import IO, Self

from django.conf import settings

from config.hints import Queue, agent_queue
from deployments.users import FIRST_USER, create_first_user
from engine.agents.direct_link import DirectLink
from engine.agents.link import Registration
from engine.agents.registration import revocation_of
from engine.agents.spool import Spool
from engine.agents.supervisor import Replaced, Supervisor
from engine.models import Attempt
from engine.rules.attempts import ON_AGENT
from engine.services.engine_lock import take_engine_lock
from engine.services.outages import surviving_outage
from engine.services.parting import LEAVING_SECONDS, commands_are, name_taken, still_running
from engine.services.stop_signals import set_on_stop_signals, wait_for_stop
from engine.services.workers import make_beat, make_worker, start_thread
from engine.tasks import supervisors
from scheduling.models.agent import EVERY, Agent
from workflows.rules.errors import Refusal

WORKER_THREADS = {Queue.PASSES: 3, Queue.BUILDS: 3, Queue.NOTIFICATIONS: 2, Queue.PREDICTIONS: 1}


class Platform:
    """Leaving is as safe as crashing: nothing is drained, and running commands carry on by themselves."""

    def __init__(self, say: Callable[[str], None], engine_lock: IO[str] | None = None) -> None:
        self.stopping = threading.Event()
        self._say = say
        self._engine_lock = engine_lock
        self._agent: tuple[Supervisor, threading.Thread] | None = None
        self._failure: Refusal | None = None
        self._outlives_revoked_agent = False

    def __enter__(self) -> Self:
        set_on_stop_signals(self.stopping)
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        running = self.stop_agent()
        if error_type is None:
            self._say(f"Stopped. {still_running(running) if self._agent else _running_elsewhere()}")

    def serve_until_stopped(self) -> None:
        wait_for_stop(self.stopping)
        if self._failure:
            raise self._failure

    def claim_data_folder(self) -> None:
        if settings.EMBEDDED_BROKER and self._engine_lock is None:
            self._engine_lock = take_engine_lock()
            if self._engine_lock is None:
                message = f"An engine is already running on the data folder {settings.HOME}. Stop it first."
                raise Refusal(message, code="engine_running")

    def start_web(self, host: str, port: int) -> None:
        with self.starting_web(host, port):
            pass

    @contextmanager
    def starting_web(self, host: str, port: int) -> Iterator[None]:
        """Takes the port on entering, and begins to answer on leaving."""
        from engine.services.web import bind

        server, address = bind(host, port)
        self._say(f"Nestflow is serving at {address}")
        if password := create_first_user():
            self._say(f"Sign in as {FIRST_USER} with the password {password} (shown only now).")
        yield
        self._start_vital("web", server.run)

    def start_scheduler(self, *, nightly: bool = True) -> None:
        self.claim_data_folder()
        for queue, threads in WORKER_THREADS.items():
            self._start_vital(queue.value, make_worker(queue.value, threads))
        if settings.HEARTBEAT_URL:
            self._start_vital(Queue.HEARTBEAT.value, make_worker(Queue.HEARTBEAT.value, threads=1))
        self._start_vital("timers", make_beat(nightly=nightly))

    def start_own_agent(
        self, slots: int, allowed_users: Sequence[str] = (), pools: Sequence[str] = ()
    ) -> None:
        """With no `pools`, it serves them all."""
        # A container's host name changes at each start, and the embedded agent must find its spool again.
        name = "local" if settings.EMBEDDED_DATABASE else socket.gethostname()
        self._outlives_revoked_agent = True
        try:
            self.start_agent(
                name, pools=pools or [EVERY], environments=[EVERY], slots=slots, allowed_users=allowed_users
            )
        except Refusal as refusal:
            if refusal.code != "agent_revoked":
                raise
            _warn_of_revoked(name)

    def start_agent(
        self,
        name: str,
        *,
        pools: Sequence[str],
        environments: Sequence[str],
        slots: int,
        allowed_users: Sequence[str] = (),
    ) -> None:
        spool = Spool(settings.HOME, name)
        link = DirectLink(Agent(name=name, pools=list(pools), environments=list(environments)))
        link.register(Registration(socket.gethostname(), spool.identity, slots))
        supervisor = Supervisor(link, spool, allowed_users)
        supervisors.append(supervisor)
        self._start_vital("agent", make_worker(agent_queue(link.agent.pk), threads=1))
        self._agent = supervisor, start_thread("supervisor", lambda: self._supervise(supervisor))

    def stop_agent(self) -> int:
        """Returns how many commands it leaves running."""
        if self._agent is None:
            return 0
        supervisor, thread = self._agent
        supervisor.leave()
        thread.join(LEAVING_SECONDS)
        return supervisor.running

    def _start_vital(self, name: str, work: Callable[[], object]) -> None:
        """A process that has lost a part would look healthy and do nothing, so it ends."""

        def run() -> None:
            try:
                work()
            finally:
                if not self.stopping.is_set():
                    self._failure = Refusal(
                        f"The {name} thread has ended, so this process stops. Start it again; nothing is lost."
                    )
                    self.stopping.set()

        start_thread(name, run)

    def _supervise(self, supervisor: Supervisor) -> None:
        try:
            supervisor.supervise()
        except Replaced:
            name, revoked = supervisor.agent.name, False
            with surviving_outage():
                revoked = Agent.objects.filter(name=name, revoked=True).exists()
            if revoked and self._outlives_revoked_agent:
                supervisors.remove(supervisor)
                _warn_of_revoked(name)
                return
            self._failure = revocation_of(name) if revoked else name_taken(name)
            self.stopping.set()


def _warn_of_revoked(name: str) -> None:
    """Revoking the agent of `nestflow up` must not take the pages and the scheduler with it."""
    print(f"{revocation_of(name).message} This process goes on without an agent.", file=sys.stderr)


def _running_elsewhere() -> str:
    """Asked from a thread, so that a database that hangs cannot keep the process from ending."""
    counts: list[int] = []

    def count() -> None:
        with surviving_outage():
            counts.append(Attempt.objects.filter(unreported=True, state__in=ON_AGENT).count())

    start_thread("count", count).join(LEAVING_SECONDS)
    if not counts:
        return "Running commands carry on; the database did not say how many there are."
    return f"{commands_are(counts[0])} still running on the agents."
