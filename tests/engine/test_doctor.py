from scheduling.models import Run
from tests.support.servers import free_port


def problems(report):
    return [(each["check"], each["fix"]) for each in report["findings"] if not each["ok"]]


def test_it_finds_nothing_wrong_with_a_sound_installation(night, cli):
    night.start("{name: P, jobs: [{name: A, command: a}]}")
    night.wait("1s")

    assert cli("doctor").status == 0


def test_it_names_each_problem_with_its_remedy(night, cli):
    night.add_agent("local")
    night.add_agent("gone")
    night.silent.add("gone")
    night.clock.shift(60)
    night.start("{name: P, jobs: [{name: A, command: a, pool: ledger}]}")
    Run.objects.update(open_jobs=5)

    examined = cli("doctor", "--json")
    assert examined.status == 1
    assert [check for check, _ in problems(examined.json)] == ["scheduler", "agents", "pools", "invariants"]
    assert "nestflow agent --pool ledger --env default" in dict(problems(examined.json))["pools"]


def test_it_reports_a_database_and_a_broker_that_are_down(embedded):
    port = free_port()
    embedded.configure(
        DATABASE_URL=f"postgres://me@127.0.0.1:{port}/x", BROKER_URL=f"redis://127.0.0.1:{port}"
    )

    assert [check for check, _ in problems(embedded.run("doctor", "--json").json)] == ["database", "broker"]


def test_it_reports_a_database_that_is_not_migrated(embedded, postgres_server):
    embedded.configure(DATABASE_URL=postgres_server.create_database())

    assert problems(embedded.run("doctor", "--json").json) == [("migrations", "Run `nestflow migrate`.")]
