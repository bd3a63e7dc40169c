from playwright.sync_api import expect

TREE = """
- {kind: Environment, name: production, requirePinned: true}
- {kind: Workflow, name: Child, subWorkflow: true, jobs: [{name: Load, command: echo test}]}
- {kind: Workflow, name: Parent, jobs: [{name: RunChild, workflow: Child}]}
"""


def button(card, name):
    return card.get_by_role("button", name=name, exact=True)


def test_a_tree_is_deployed_adapted_promoted_and_held_in_place(site):
    ids = {each["name"]: each["id"] for each in site.apply(TREE, deploy=None)["workflows"]}
    page = site.open(f"/admin/workflows/workflow/{ids['Parent']}/deploy/")
    default, production = (page.get_by_role("form", name=name) for name in ("default", "production"))
    children = default.get_by_role("region", name="Sub-Workflows")

    expect(children).to_contain_text("Not deployed")
    expect(button(default, "Deploy")).to_be_disabled()
    expect(default).to_contain_text("embeds 'Child', which is not deployed in default")

    default.get_by_label("Until").fill("2090-12-31")
    expect(default).to_contain_text("not deployed in default until 2090-12-31")
    button(default, "Deploy with children").click()
    expect(children).to_contain_text("Covered")
    expect(default).to_contain_text("Version 1 (latest) until 2090-12-31")

    default.get_by_label("Until").fill("2091-01-31")
    expect(children).to_contain_text("Missing from 2091-01-01 until 2091-01-31")
    expect(button(default, "Deploy")).to_be_disabled()

    button(production, "Promote").click()
    expect(production).to_contain_text("Version 1 (pinned) on every date")

    children.get_by_role("link", name="Child").click()
    expect(default.get_by_role("region", name="Used By")).to_contain_text("Parent")
    for name in ("Deactivate", "Undeploy", "Undeploy these dates"):
        expect(button(default, name)).to_be_disabled()
    expect(default).to_contain_text("That would leave 'Parent' without cover")

    button(production, "Add rule").click()
    production.get_by_label("Path").fill("subWorkflow")
    expect(production).to_contain_text("protected")
    expect(button(production, "Deploy")).to_be_disabled()
    production.get_by_label("Path").fill("properties.BANK")
    production.get_by_role("textbox", name="Value").fill("live")
    expect(production.locator("pre")).to_contain_text("BANK: live")
    button(production, "Deploy").click()
    expect(production).to_contain_text("with 1 rule")

    default.get_by_role("link", name="Parent").click()
    button(default, "Deactivate").click()
    expect(default).to_contain_text("Inactive")
    button(default, "Activate").click()
    question = page.get_by_role("dialog")
    default.get_by_label("From", exact=True).fill("2090-01-01")
    button(default, "Undeploy these dates").click()
    expect(question).to_contain_text("built there from 2090-01-01 until 2090-12-31")
    button(question, "Cancel").click()
    button(default, "Undeploy").click()
    expect(question).to_contain_text("built there until 2090-12-31")
    button(question, "Undeploy").click()
    expect(default).to_contain_text("Not deployed here.")


def test_the_year_grid_follows_a_calendar_and_a_frequency_as_they_are_edited(site):
    page = site.open("/admin/workflows/calendar/add/")
    grid = page.locator("nf-year-grid")
    expect(grid).to_contain_text("0 dates")
    year = int(grid.locator("[data-year]").get_attribute("data-year"))

    page.get_by_label("Further dates").fill(f"{year + 1}-03-03")
    button(grid, "Next year").click()
    expect(grid.locator("time:has(mark)")).to_have_attribute("datetime", f"{year + 1}-03-03")
    page.get_by_label("Holidays").fill("Atlantis")
    expect(grid).to_contain_text("is not a holiday code")
    page.get_by_label("Holidays").fill("US")
    expect(grid.locator(f"[datetime='{year + 1}-12-25'] mark")).to_be_visible()

    parent = site.apply(TREE, deploy=None)["workflows"][1]["id"]
    site.open(f"/admin/workflows/workflow/{parent}/change/")
    button(page, "Add frequency").click()
    row = page.locator(".frequencies .rows-row")
    row.locator("[data-column=kind] select").select_option(label="A workday of a period")
    row.get_by_label("Which").fill("-1")
    expect(grid.locator("mark")).to_have_count(12)
