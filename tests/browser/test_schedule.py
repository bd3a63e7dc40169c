from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

TREE = """
name: Top
jobs: [{name: RunMiddle, workflow: Middle}]
properties: {GATE: nowhere}
---
name: Middle
subWorkflow: true
jobs: [{name: RunLeaf, workflow: Leaf}]
---
name: Leaf
subWorkflow: true
jobs: [{name: Load, command: 'for i in $(seq 600); do test -e "$GATE" && exit; sleep 0.1; done; exit 1'}]
---
name: Parent
jobs: [{name: Report, noop: true}]
"""


def test_an_operator_schedules_a_tree_and_then_a_date_on_which_a_container_is_empty(site, tmp_path):
    site.apply(TREE)
    page = site.open("/processes/")
    dialog = page.get_by_role("dialog")

    def row(name):
        return page.get_by_role("row").filter(has=page.get_by_role("link", name=name, exact=True))

    page.get_by_role("button", name="Schedule Workflow").click()
    expect(dialog.get_by_role("option")).to_have_text(["Choose…", "Parent", "Top"])
    dialog.get_by_label("Workflow", exact=True).select_option(label="Top")
    expect(dialog.get_by_label("Preview")).to_contain_text("RunLeaf → Leaf")
    dialog.get_by_label("GATE").fill(str(tmp_path / "gate"))
    dialog.get_by_role("button", name="Schedule").click()
    expect(dialog).to_be_hidden()
    for name in ("Top", "RunMiddle", "RunLeaf"):
        page.get_by_role("button", name=f"Contents of {name}").click()
    expect(row("Load")).to_contain_text("Running")
    (tmp_path / "gate").touch()
    expect(row("Top")).to_contain_text("Completed")
    expect(row("Load")).to_contain_text("Finished OK")
    page.reload()
    expect(row("Load")).to_be_visible()
    page.get_by_role("button", name="Contents of RunLeaf").click()
    expect(row("Load")).to_be_hidden()
    page.get_by_role("button", name="Contents of RunLeaf").click()
    expect(row("Load")).to_be_visible()

    later = datetime.now(UTC).date() + timedelta(30)
    site.apply(
        "name: Parent\njobs: [{name: Post, workflow: Absent}, {name: Report, noop: true}]", deploy=None
    )
    page.get_by_role("button", name="Schedule Workflow").click()
    dialog.get_by_label("Workflow", exact=True).select_option(label="Parent")
    expect(dialog.get_by_label("Preview")).to_contain_text("Post → Absent")
    dialog.get_by_label("Schedule date").fill(str(later))
    reason = f"No deployment found for workflow 'Absent' on {later}"
    expect(dialog.get_by_label("Preview")).to_contain_text(reason)
    dialog.get_by_role("button", name="Schedule").click()
    expect(dialog).to_be_hidden()
    banner = page.locator(".banner")
    expect(banner).to_contain_text(
        f"Scheduled. 1 container job has no sub-schedule to run: Parent → Post → Absent {reason} "
        "A container job with no sub-schedule fails when it starts, "
        "unless the workflow it references is deployed for this date first."
    )
    page.get_by_role("button", name="Contents of Parent").click()
    expect(row("Post").get_by_label("Warning")).to_be_visible()

    row("Post").get_by_role("link").click()
    page.get_by_role("button", name="Skip", exact=True).click()
    dialog.get_by_role("button", name="Skip").click()
    expect(page.locator("#toasts .tone-good")).to_be_visible()
    site.open("/processes/?all=1")
    expect(row("Post")).to_contain_text("kipped")
    expect(row("Post").get_by_label("Warning")).to_be_hidden()
    banner.get_by_label("Dismiss").click()
    expect(banner).to_be_hidden()
