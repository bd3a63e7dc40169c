from tests.support.close import EXAMPLE, assert_books_closed, close_options
from tests.support.trees import job_named

BANK_HOLIDAY = "2025-12-25"


def test_the_example_completes_on_an_empty_data_folder_and_again_for_the_same_date(unused):
    command = ["run", EXAMPLE, "--date", "2025-03-31", *close_options(unused)]

    first = unused.json(*command)
    assert_books_closed(unused, first)
    assert "net position" in unused.run("jobs", "logs", job_named(first, "Consolidate")["id"]).stdout
    assert "loans" in unused.run("jobs", "logs", job_named(first, "MonthEnd")["id"]).stdout

    repeated = unused.run(*command)
    assert repeated.status == 1
    assert "--overwrite" in repeated.stderr

    assert_books_closed(unused, unused.json(*command, "--overwrite"))


def test_the_example_completes_with_a_scheduler_and_two_agents(production):
    services = [
        production.start("scheduler"),
        production.start("agent", "--name", "first", "--slots", 2),
        production.start("agent", "--name", "second", "--slots", 2),
    ]

    run = production.json("run", EXAMPLE, "--date", BANK_HOLIDAY, *close_options(production))

    assert_books_closed(production, run)
    assert production.json("runs", "show", run["id"]) == run
    assert [service.outcome.status for service in services] == [None, None, None]


def test_the_example_catches_a_transaction_that_was_posted_twice(embedded):
    careless = [line for line in EXAMPLE.read_text().splitlines() if "seen[$5]++" not in line]
    definition = embedded.write("careless.yaml", "\n".join(careless))

    outcome = embedded.run("run", definition, "--date", "2025-03-31", *close_options(embedded))

    assert outcome.status == 1
    assert ": ledger " in outcome.stdout + outcome.stderr
