import re

from playwright.sync_api import expect


def add_workflow(page, name, *, sub_workflow=False):
    page.get_by_role("navigation", name="Sections").get_by_role("link", name="Workflows").click()
    page.get_by_role("link", name="Add workflow").first.click()
    page.locator("#id_name").fill(name)
    if sub_workflow:
        page.get_by_role("switch", name="Sub-Workflow").check()
    page.get_by_role("button", name="Save", exact=True).click()
    tab(page, "Design")


def tab(page, name):
    page.locator(".tabs").get_by_role("link", name=name).click()


def add_job(page, name, *, command=None, workflow=None):
    page.get_by_role("link", name="Add Job").first.click()
    page.get_by_label("Name", exact=True).fill(name)
    if command:
        page.get_by_label("Command", exact=True).fill(command)
    else:
        page.get_by_label("Type", exact=True).select_option(label="Workflow Container")
        page.get_by_placeholder("Search sub-workflows…").click()
        page.locator("nf-picker").get_by_role("option", name=workflow).click()
    page.get_by_role("button", name="Save Job").click()
    expect(card(page, name)).to_be_visible()
    page.wait_for_load_state()


def card(page, name):
    return page.locator(f".node[data-name={name}]")


def join_and_commit(page, first, second):
    card(page, first).locator(".node-port").drag_to(card(page, second))
    expect(card(page, second)).to_have_attribute("data-after", "0:success")
    page.wait_for_load_state()
    page.get_by_text("Save to a New Version").click()
    page.wait_for_url("**/versions/**")


def test_a_builder_goes_from_an_empty_installation_to_a_completed_run_by_clicks_alone(new_site):
    new_site.sign_in("admin", re.search(r"the password (\S+)", new_site.server.outcome.stdout)[1])
    page = new_site.page
    page.get_by_role("link", name="Design").click()
    add_workflow(page, "Ledger", sub_workflow=True)
    add_job(page, "Load", command="echo loaded")
    add_job(page, "Check", command="echo checked")
    join_and_commit(page, "Load", "Check")

    add_workflow(page, "Close")
    add_job(page, "Extract", command="echo extracted")
    add_job(page, "Post", workflow="Ledger")
    join_and_commit(page, "Extract", "Post")

    tab(page, "Deploy")
    environment = page.get_by_role("form", name="default")
    expect(environment.get_by_role("button", name="Deploy", exact=True)).to_be_disabled()
    expect(environment).to_contain_text("Job 'Post' of 'Close' embeds 'Ledger', which is not deployed")
    environment.get_by_role("button", name="Deploy with children").click()
    expect(environment).to_contain_text("Covered")

    page.get_by_role("navigation", name="Sections").get_by_role("link", name="Dashboard").click()
    page.get_by_role("link", name="Processes").click()
    page.get_by_role("button", name="Schedule Workflow").first.click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Workflow", exact=True).select_option(label="Close")
    expect(dialog.get_by_label("Preview")).to_contain_text("Post → Ledger")
    dialog.get_by_role("button", name="Schedule").click()
    expect(page.get_by_role("row").filter(has_text="Close")).to_contain_text("Completed")
