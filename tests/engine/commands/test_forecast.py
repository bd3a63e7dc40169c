from tests.support.close import EXAMPLE

MONTH_END = "{name: Fees, frequencies: [{workday: -1, of: month}], jobs: {name: J, noop: true}, %s}"


def test_dates_that_share_a_tree_show_it_once(night, cli):
    night.apply(EXAMPLE.read_text())

    shown = cli("forecast", "NightlyClose", "--from", "2026-12-21", "--until", "2027-01-04").stdout

    assert "Dec 2026: Mon 21 - Thu 24, Mon 28 - Wed 30\n  Jan 2027: Mon 4\n" in shown
    assert "On 1 date:\n  Dec 2026: Thu 31\n" in shown
    assert (shown.count("Close_East [CloseBranch]"), shown.count("MonthEnd")) == (2, 1)


def test_the_default_is_a_month_from_today(top, cli):
    days = cli("forecast", "Top", "--json").json

    assert (days[0]["date"], days[-1]["date"]) == ("2026-09-11", "2026-10-11")
    assert days[0]["runs"][0]["jobs"][0]["nested_runs"][0]["name"] == "Top_K[Leaf]"


def test_failures_show_in_the_tree_and_hopeless_waits_are_warnings(night, cli):
    night.apply("{name: Top, jobs: {name: K, workflow: Gone, dependsOn: {workflow: Feed}}}")

    outcome = cli("forecast", "Top")

    assert outcome.status == 0
    assert outcome.stdout.count("K  cannot be expanded: No deployment found for workflow 'Gone'") == 1
    assert "needs workflow 'Feed'" in outcome.stderr


def test_an_empty_forecast_and_a_run_with_nothing_to_do_name_the_next_date(night, cli):
    night.apply(MONTH_END % "")

    assert "qualifies is 2026-09-30" in cli("forecast", "Fees", "--until", "2026-09-12").stdout
    assert "--date 2026-09-30" in cli("run", "Fees").stderr


def test_apply_says_when_a_workflow_next_runs_or_why_it_will_not(night):
    def outlook(text):
        return night.apply(text).workflows[0].outlook

    night.apply(MONTH_END % "")

    assert "next runs for Wed 2026-09-30" in outlook(MONTH_END % "autoBuildSettings: {enabled: true}")
    assert "on request only" in outlook(
        "{name: Fees, frequencies: {onRequest: true}, jobs: {name: J, noop: true}}"
    )
    assert "will not run" in outlook("{name: Fees, jobs: {name: J, noop: true, disabled: true}}")
