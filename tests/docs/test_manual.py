import configparser
import json
import re
import shlex
import subprocess
from pathlib import Path

import pytest
import yaml
from django.core.management import get_commands, load_command_class

from config.cli import OWN_APPS
from deployments.rules_file import read_rules
from engine.apply import apply

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "examples/README.md", *sorted((ROOT / "docs").glob("*.md"))]
SERVICE = ROOT / "examples/service"
# What these pages show in YAML is for Prometheus, or for `deploy --rules`.
NOT_DEFINITIONS = {"monitoring.md", "transform-rules.md"}

pytestmark = pytest.mark.embedded


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if blocks(page, "yaml") and page.name not in NOT_DEFINITIONS],
    ids=lambda page: page.name,
)
def test_a_pages_definitions_apply_and_a_second_time_change_nothing(db, page, tmp_path):
    (file := tmp_path / "shown.yaml").write_text("---\n".join(blocks(page, "yaml")))

    apply([file], actor="reader", deploy_to="default")
    again = apply([file], actor="reader", deploy_to="default")

    records = [*again.environments, *again.calendars, *again.notifications, *again.workflows]
    assert records
    assert not any(record.changed for record in records)


def test_the_rules_that_are_shown_can_be_read(tmp_path):
    (file := tmp_path / "rules.yaml").write_text(blocks(ROOT / "docs/transform-rules.md", "yaml")[0])

    assert {rule.op for rule in read_rules(file)} == {"set", "replace", "rename", "remove"}


def test_every_link_leads_to_a_page_and_a_heading():
    broken = []
    for page in PAGES:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M) if anchor and target.exists() else []
            slugs = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
            if not target.exists() or (anchor and anchor not in slugs):
                broken.append(f"{page.name}: {file}#{anchor}")

    assert broken == []


def test_the_reference_has_every_command_and_the_readme_every_page():
    reference, readme = (ROOT / "docs/commands.md").read_text(), PAGES[0].read_text()

    assert [
        name for name, app in get_commands().items() if app in OWN_APPS and f"`{name}" not in reference
    ] == []
    assert [page.name for page in PAGES[2:] if f"docs/{page.name}" not in readme] == []


def test_the_tutorial_can_be_followed(embedded):
    page = ROOT / "docs/tutorial.md"
    embedded.write("close.yaml", blocks(page, "yaml")[0])
    variables = embedded.environment | {"PATH": f"{embedded.program.parent}:{embedded.environment['PATH']}"}
    outputs = []
    for line in "".join(blocks(page, "sh")[1:]).splitlines():
        done = subprocess.run(
            line, shell=True, cwd=embedded.folder, env=variables, capture_output=True, text=True
        )
        assert done.returncode == line.endswith("# fails"), done
        outputs.append(done.stdout)

    *_, healed, _, printed = outputs
    assert ("Post_West" in healed, "Post_East" in healed) == (True, False)
    assert (embedded.folder / "ledger.txt").read_text() == "100\n250\n"
    assert re.findall(r"2027: (.*)", printed) == ["Thu 27", "Tue 1", "Fri 28"]
    assert printed.index("Fri 28") < printed.index("Statements")


def test_the_service_files_call_real_commands_and_spare_running_ones():
    calls = [json.loads(re.search(r"^CMD (.*)", (SERVICE / "Dockerfile").read_text(), re.M)[1])]
    services = yaml.safe_load((SERVICE / "compose.yaml").read_text())["services"].values()
    calls += [service["command"] for service in services if "build" in service]
    for file in SERVICE.glob("*.service"):
        (unit := configparser.ConfigParser(interpolation=None)).read(file)
        calls.append(call := shlex.split(unit["Service"]["ExecStart"].replace("$AGENT_OPTIONS", ""))[1:])
        assert call[0] not in ("agent", "up") or unit["Service"]["KillMode"] == "process"

    assert len(calls) == 9
    for name, *arguments in calls:
        load_command_class(get_commands()[name], name).create_parser("nestflow", name).parse_args(arguments)
