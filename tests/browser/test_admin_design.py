from playwright.sync_api import expect

DEFINITIONS = """
name: Parent
subWorkflow: true
jobs:
  - {name: Plain, workflow: ordinary}
  - {name: Lost, workflow: Nowhere}
  - {name: Torn, workflow: twin}
  - {name: Idle, noop: true}
---
{name: Ordinary, jobs: [{name: A, noop: true}]}
---
{name: Ledger, subWorkflow: true, jobs: [{name: A, noop: true}]}
---
{name: Statements, subWorkflow: true, jobs: [{name: A, noop: true}]}
---
{name: Twin, id: 00000000-0000-4000-8000-000000000001, jobs: [{name: A, noop: true}]}
---
{name: TWIN, id: 00000000-0000-4000-8000-000000000002, jobs: [{name: A, noop: true}]}
"""


def designs(site):
    applied = site.apply(DEFINITIONS, deploy=None)["workflows"]
    return {each["name"]: f"/admin/workflows/workflow/{each['id']}/design/" for each in applied}


def choose(page, job, item):
    page.get_by_role("button", name=f"Menu of {job}").click()
    page.get_by_role("menuitem", name=item).click()


def test_jobs_are_added_joined_parted_and_deleted_by_mouse_and_keyboard(site):
    page = site.open(designs(site)["Ledger"])
    page.get_by_role("link", name="Add Job").click()
    page.get_by_label("Name", exact=True).fill("B")
    expect(page.get_by_label("Sub-Workflow", exact=True)).to_be_hidden()
    page.get_by_label("Command", exact=True).fill("echo posted")
    page.get_by_role("button", name="Save Job").click()
    first, second = (page.locator(f".node[data-name={name}]") for name in "AB")
    expect(second).to_contain_text("echo posted")

    first.locator(".node-port").drag_to(second)
    expect(second).to_have_attribute("data-after", "0:success")
    page.wait_for_load_state()
    edge = page.locator("nf-graph .grip").bounding_box()
    page.mouse.click(edge["x"] + edge["width"] / 2, edge["y"] + edge["height"] / 2)
    page.get_by_role("menuitem", name="Part from 'A'").click()
    expect(second).to_have_attribute("data-after", "")

    page.wait_for_load_state()
    page.get_by_role("button", name="Menu of A").focus()
    for key in ("Enter", "ArrowDown", "Enter", "Tab", "ArrowDown", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(second).to_have_attribute("data-after", "0:failure")

    page.wait_for_load_state()
    first.get_by_role("link").press("Delete")
    expect(page.get_by_role("dialog")).to_contain_text("These will no longer wait for it: B.")
    page.get_by_role("button", name="Delete Job").click()
    expect(first).to_have_count(0)
    expect(second).to_have_attribute("data-after", "")


def test_choosing_a_job_keeps_the_view_and_asks_before_edits_are_dropped(site):
    page = site.open(designs(site)["Parent"] + "?job=Plain")
    name, world = page.get_by_label("Name", exact=True), page.locator("nf-graph #world")
    page.get_by_role("button", name="Zoom out").click()
    view = world.get_attribute("style")

    page.get_by_role("link", name="Lost").click()
    expect(name).to_have_value("Lost")
    expect(page.locator(".node.selected")).to_have_attribute("data-name", "Lost")
    assert world.get_attribute("style") == view

    name.fill("Found")
    page.once("dialog", lambda question: question.dismiss())
    page.get_by_role("link", name="Idle").click()
    page.get_by_role("button", name="Save Job").click()
    expect(page.locator(".node[data-name=Found]")).to_have_attribute("data-target-name", "Nowhere")

    page.get_by_role("link", name="Overview").click()
    page.get_by_role("switch", name="Sub-Workflow").uncheck()
    asked = []
    page.once("dialog", lambda question: asked.append(question.type) or question.accept())
    page.get_by_role("link", name="Versions").click()
    page.wait_for_url("**/versions/")
    assert asked == ["beforeunload"]


def test_the_picker_searches_flagged_workflows_while_it_is_open(site):
    paths, searches = designs(site), []
    site.page.on("request", lambda request: "sub-workflows/" in request.url and searches.append(request.url))
    page = site.open(paths["Parent"] + "?job=Plain")
    box, options = page.get_by_placeholder("Search sub-workflows…"), page.locator("nf-picker [role=option]")
    expect(page.get_by_label("Command", exact=True)).to_be_hidden()

    page.get_by_role("button", name="Save Job").click()
    expect(page.get_by_text("Saved job 'Plain'")).to_be_visible()
    expect(box).to_have_value("ordinary")
    assert searches == []

    page.wait_for_load_state()
    box.click()
    expect(box).to_have_value("")
    expect(options).to_have_text(["Ledger", "Statements"])
    box.press_sequentially("STATE")
    expect(options).to_have_text(["Statements"])
    box.press("Escape")
    expect(box).to_have_value("ordinary")

    page.route("**/sub-workflows/*", lambda route: route.abort(), times=1)
    box.click()
    expect(page.get_by_text("The search failed.")).to_be_visible()
    site.errors[:] = [error for error in site.errors if "ERR_FAILED" not in error]
    box.press("Escape")

    box.press("ArrowDown")
    expect(options).to_have_text(["Ledger", "Statements"])
    box.press("ArrowDown")
    box.press("Enter")
    page.get_by_role("button", name="Save Job").click()
    card = page.locator(".node[data-name=Plain]")
    expect(card).to_have_attribute("data-target-name", "Statements")
    assert f"/{card.get_attribute('data-target-id')}/" in paths["Statements"]


def test_open_in_new_tab_follows_the_reference_in_sight_or_says_why_not(site):
    paths = designs(site)
    page = site.open(paths["Parent"] + "?job=Plain")
    problem, items = page.locator("#design-problem"), page.get_by_role("menuitem")

    def opens(name):
        with page.expect_popup() as popup:
            page.get_by_role("menuitem", name="Open in New Tab").click()
        popup.value.wait_for_url(site.address + paths[name])
        popup.value.close()

    page.locator("nf-graph").click(button="right", position={"x": 8, "y": 8})
    expect(items).to_have_text(["Add Job", "Open in New Tab"])
    opens("Ordinary")

    page.get_by_placeholder("Search sub-workflows…").click()
    page.get_by_role("option", name="Ledger").click()
    page.get_by_role("button", name="Menu of Plain").click()
    opens("Ledger")

    page.get_by_role("button", name="Clear the choice").click()
    choose(page, "Plain", "Open in New Tab")
    expect(problem).to_have_text("This job no longer references a sub-workflow.")
    choose(page, "Lost", "Open in New Tab")
    expect(problem).to_have_text("Sub-workflow 'Nowhere' was not found.")
    choose(page, "Torn", "Open in New Tab")
    expect(problem).to_contain_text("2 workflows match 'twin'")
    page.get_by_role("button", name="Menu of Idle").click()
    expect(items).to_have_text(["Edit", "Join to…", "Delete…"])

    site.open(paths["Parent"] + "?version=1&job=Plain")
    expect(page.get_by_label("Name", exact=True)).to_be_disabled()
    expect(page.get_by_role("button", name="Menu of Idle")).to_have_count(0)
    page.get_by_role("button", name="Menu of Plain").click()
    expect(items).to_have_text(["Open in New Tab"])
    opens("Ordinary")

    page.evaluate("() => { window.open = () => null }")  # What a pop-up blocker answers.
    choose(page, "Plain", "Open in New Tab")
    expect(problem).to_contain_text("The browser blocked the new tab.")
