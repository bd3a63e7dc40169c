import re
from pathlib import Path

from engine.rules.actions import JOB_ACTIONS

PAGE = (Path(__file__).parents[3] / "docs" / "operating.md").read_text()


def test_the_manual_s_table_is_the_one_that_the_engine_uses():
    rows = re.findall(r"^\| `?([a-z -]+)`? \| (.+?) \|", PAGE.partition("## Fix it")[0], re.MULTILINE)
    groups = {name: set(re.findall(r"`(\w+)`", cell)) for name, cell in rows if name not in JOB_ACTIONS}
    documented = {
        name: set().union(*(groups.get(part, {part.strip("`")}) for part in cell.split(", ")))
        for name, cell in rows
        if name in JOB_ACTIONS
    }

    assert documented == JOB_ACTIONS
