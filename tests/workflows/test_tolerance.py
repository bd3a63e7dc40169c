import pytest

from deployments.rules.bundle import read_bundle
from workflows.rules.checks import Surroundings
from workflows.rules.spelling import did_you_mean
from workflows.rules.yaml_reader import read_sources

CLEAN = """\
kind: Calendar
name: Bank
workweek: [mon, tue]
holidays: DE-BY
---
kind: Environment
name: Tōkyō
timeZone: Asia/Tokyo
transformRules: {op: remove, job: "*", path: timeout}
---
kind: Notification
name: Page
match: {subject: run, to: FAILED}
urls: json://127.0.0.1/hook
---
name: 締め
calendar: Bank
frequencies: [{every: workday, ifNotWorkday: skip}, {day: 1, of: month}, {every: [mon]}]
jobs:
  - name: Выгрузка
    start: 09:30
    timeout: 1h30m
    allowFailure: true
    runOn: each
    command: |
      echo one
      echo two
  - name: Next
    taskDefinition: {type: "internal:null"}
    dependsOn: {job: Выгрузка, when: failure}
"""
WORDS = [
    "Calendar",
    "Environment",
    "mon",
    "DE-BY",
    "Asia/Tokyo",
    "remove",
    ": run,",
    "FAILED",
    "workday",
    "skip",
]
WORDS += ["1h30m", "true", "each", "internal:null", "failure"]


def read(text):
    sources, problems = read_sources(text.encode(), "file.yaml")
    bundle = read_bundle(sources, Surroundings())
    assert [*problems, *bundle.problems] == []
    return [
        each.definition
        for each in (*bundle.calendars, *bundle.environments, *bundle.notifications, *bundle.workflows)
    ]


@pytest.mark.parametrize(
    "typed",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        f"---\n# Nothing here.\n---\n{CLEAN}---\n\n---\n",
        CLEAN.replace("09:30", "9:30"),
        CLEAN.replace("09:30", "09:30:00"),
        CLEAN.replace("name: 締め", "name: ' 締め\u3000'").replace("name: Bank", "name: 'Bank '"),
        *(CLEAN.replace(word, word.swapcase()) for word in WORDS),
    ],
    ids=["BOM", "CRLF", "empty documents", "9:30", "09:30:00", "spaces", *WORDS],
)
def test_a_file_as_people_type_it_reads_as_the_clean_one(typed):
    assert typed != CLEAN
    assert read(typed) == read(CLEAN)


def test_names_match_in_any_case_and_with_spaces_around_them(night):
    night.add_agent("local", pools=["Ledger"])
    night.start(
        """
        {name: Top, calendar: " BANK", jobs: [
          {name: Straße, workflow: "child ", resources: {DB: 1}},
          {name: After, command: x, pool: " ledger", dependsOn: " STRASSE "}]}
        ---
        {name: Child, jobs: [{name: Step, noop: True}]}
        ---
        {kind: Calendar, name: Bank}
        ---
        {kind: Environment, name: Default, resources: {db: 1}}
        """
    )

    assert night.active() == ["Top/After"]


def test_a_suggestion_prefers_the_name_that_begins_alike():
    assert did_you_mean("retries", ["properties", "retry"]) == " Did you mean 'retry'?"
