"""The pytest plugin behind `--stack`: which database and broker a run uses, and which tests it takes.

A test that uses the database or the `installation` fixture runs on both stacks, unless it is marked
`postgres` or `embedded`. Any other runs once, on the embedded stack.
"""

import os

import pytest

STACK_VARIABLE = "TEST_STACK"
ON_EITHER_STACK = {"db", "transactional_db", "live_server", "installation"}
ON_POSTGRES_ONLY = {"postgres_server", "redis_server"}


def on_postgres():
    return os.environ.get(STACK_VARIABLE) == "postgres"


def pytest_addoption(parser):
    parser.addoption(
        "--stack",
        choices=["embedded", "postgres"],
        default=os.environ.get(STACK_VARIABLE, "embedded"),
        help="embedded (SQLite, in-process Celery), or postgres (a throw-away PostgreSQL and Redis)",
    )
    parser.addoption("--no-skips", action="store_true", help="fail a test that would be skipped")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config):
    # pytest-django reads the settings in this same hook, before any conftest.
    os.environ[STACK_VARIABLE] = early_config.known_args_namespace.stack


def pytest_configure(config):
    config.addinivalue_line("markers", "postgres: needs PostgreSQL or Redis, so runs on that stack only")
    config.addinivalue_line(
        "markers", "embedded: does not depend on the database engine, or is about SQLite, so runs once"
    )


def pytest_report_header(config):
    return f"stack: {config.option.stack}"


def pytest_collection_modifyitems(config, items):
    config.hook.pytest_deselected(items=[item for item in items if config.option.stack not in _stacks(item)])
    items[:] = [item for item in items if config.option.stack in _stacks(item)]


def _stacks(item):
    fixtures = set(item.fixturenames)
    if item.get_closest_marker("postgres") or fixtures & ON_POSTGRES_ONLY:
        return {"postgres"}
    if item.get_closest_marker("embedded"):
        return {"embedded"}
    if item.get_closest_marker("django_db") or fixtures & ON_EITHER_STACK:
        return {"embedded", "postgres"}
    return {"embedded"}


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    return _failed_if_skipped((yield), item.config)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return _failed_if_skipped((yield), collector.config)


def _failed_if_skipped(report, config):
    if report.skipped and config.option.no_skips and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"This run allows no skips. {report.longrepr[-1]}"
    return report
