"""Each limit, met by the real command under a cap on its memory and processor time."""

import json
import resource
import subprocess

CAPS = {resource.RLIMIT_DATA: 500 * 2**20, resource.RLIMIT_CPU: 20}
MEGABYTE = 2**20


def capped(installation, *arguments):
    done = subprocess.run(
        [installation.program, *map(str, arguments)],
        preexec_fn=lambda: [resource.setrlimit(kind, (cap, cap)) for kind, cap in CAPS.items()],
        env=installation.environment,
        cwd=installation.folder,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1, done.stderr[-500:]
    assert "Traceback" not in done.stderr
    return done.stderr + done.stdout


def fanned(name, jobs, copies, **keys):
    instances = [f"i{number}" for number in range(copies)]
    return {
        "name": name,
        "jobs": [{"name": f"j{n}", "noop": True, "instances": instances} for n in range(jobs)],
        **keys,
    }


def test_a_file_past_a_limit_is_refused_by_that_limit(embedded):
    with (embedded.folder / "huge.yaml").open("wb") as huge:
        huge.truncate(4096 * MEGABYTE)
    aliases = "".join(f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(12))
    embedded.write("aliases.yaml", f"a0: &a0 x\n{aliases}")
    embedded.write("deep.yaml", "[" * MEGABYTE)
    embedded.write("jobs.json", json.dumps(fanned("Jobs", 10_001, 0)))
    embedded.write("name.yaml", f"name: {'n' * MEGABYTE}")

    said = capped(embedded, "apply", embedded.folder)

    for limit in (
        "is limited to 10 MB",
        "past the limit of 10 MB",
        "50 levels",
        "10,000 jobs",
        "128 characters",
    ):
        assert limit in said
    assert len(said) < 2000
    assert "10 MB" in capped(embedded, "calendars", "import", "Bank", "huge.yaml")
    assert "10 MB" in capped(embedded, "crontab", "huge.yaml")


def test_a_build_or_a_forecast_past_a_limit_is_refused_by_that_limit(embedded):
    many = fanned("Many", 10, 1000, allowMultiInstance=True, instances=list(map(str, range(1000))))
    embedded.json(
        "apply", embedded.write("w.json", json.dumps([fanned("Wide", 11, 1000), many])), "--deploy", "default"
    )

    assert "10,000" in capped(embedded, "build", "Wide")
    assert "100,000" in capped(embedded, "build", "Many")
    assert "3,660" in capped(embedded, "forecast", "Wide", "--from", "2027-01-01", "--until", "2999-01-01")
    assert embedded.json("runs", "list") == []


def test_output_past_a_limit_fails_its_job_by_that_limit(embedded):
    emitting = {
        "Large": "dd if=/dev/null bs=1048576 seek=4096 of=$NESTFLOW_OUTPUT",
        "Many": "yes 1 | head -n 200000 > $NESTFLOW_OUTPUT",
        "Heavy": """yes "\\"$(printf %100000s)\\"" | head -n 700 > $NESTFLOW_OUTPUT""",
    }
    workflow = {"name": "W", "jobs": [{"name": name, "command": text} for name, text in emitting.items()]}

    said = " ".join(capped(embedded, "run", embedded.write("w.json", json.dumps(workflow))).split())

    for limit in ("256 KB", "100,000 messages", "64 MB"):
        assert limit in said
