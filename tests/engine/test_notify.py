import json

from engine import notify
from scheduling.models import Delivery
from tests.support.receivers import http_receiver, smtp_receiver
from workflows.models import History


def definitions(*urls, job="Load"):
    return (
        "{name: Top, jobs: [{name: RunLeaf, workflow: Leaf}]}\n---\n"
        f"{{name: Leaf, subWorkflow: true, jobs: [{{name: '{job}', command: exit 3}}]}}\n---\n"
        f"{{kind: Notification, name: Page, urls: {json.dumps(urls)}}}\n"
    )


def fail(night, *urls, job="Load"):
    night.start(definitions(*urls, job=job))
    night.finish(f"Top/RunLeaf/{job}", 3)


def send():
    for receiver in notify.receivers_due():
        notify.deliver(receiver)


def test_a_fault_reaches_a_hook_and_a_mailbox_once_and_as_text(night):
    with http_receiver() as hook, smtp_receiver() as mailbox:
        fail(night, hook.url, mailbox.url, job="<b>Load")
        send()
        night.wait("1h")
        send()

    (posted,), (mail,) = hook.received, mailbox.received
    assert posted["title"] == mail["Subject"] == "Job Top\\RunLeaf\\<b>Load is FAILED (default, 2026-09-11)"
    assert posted["type"] == "failure" and "?job=" in posted["message"]
    assert mail.get_content_type() == "text/plain" and "<b>Load" in mail.get_content()


def test_a_refused_notice_is_tried_again_after_a_pause(night):
    with http_receiver(status=503) as hook:
        fail(night, hook.url)
        send()
        send()
        assert len(hook.received) == 1

        hook.status = 200
        night.wait("5s")
        send()

    assert len(hook.received) == 2 and not Delivery.objects.exists()


def test_in_the_end_it_gives_up_and_the_history_says_why(night):
    with http_receiver(status=503) as hook:
        fail(night, hook.url)
        for _ in range(12):
            send()
            night.wait("2h")

    reason = History.objects.get(action="undelivered").reason
    assert len(hook.received) == 9 and "503" in reason
    assert "s3cret" not in reason


def test_a_complaint_that_quotes_the_url_is_masked():
    masked = notify._without_parts_of(
        "json://me:p%40ss@host/t0ken", "No answer from HOST for p@ss at /t0ken."
    )

    assert masked == "No answer from … for …@… at /…."


def test_of_two_senders_one_wins_and_the_lease_of_a_dead_one_runs_out(night):
    with http_receiver() as hook:
        fail(night, hook.url)
        mine, theirs = Delivery.objects.get(), Delivery.objects.get()

        assert (notify.claim(theirs), notify.claim(mine)) == (True, False)
        send()
        assert hook.received == []

        night.wait(notify.LEASE)
        send()

    assert len(hook.received) == 1


def test_a_receiver_that_hangs_delays_no_job_and_no_other_receiver(installation):
    with http_receiver(hanging=True) as stuck, http_receiver() as hook:
        installation.configure(LOG_LEVEL="DEBUG")
        up = installation.serve("up")
        failing = installation.write("failing.yaml", definitions(f"{stuck.url}?rto=600", hook.url))
        assert installation.run("run", failing).status == 1
        up.wait_for(lambda: stuck.received and hook.received, "both receivers to be called")

        following = installation.write("next.yaml", "{name: Next, jobs: [{name: A, command: 'true'}]}")
        assert installation.run("run", following).status == 0

        assert "did not reach" not in up.outcome.stderr  # So the first call was still hanging.
        assert not any("s3cret" in service.outcome.stderr for service in installation.services)
        assert len(hook.received) == 1
