import re

from playwright.sync_api import expect

TREE = r"""
name: Close
jobs:
  - {name: Ledger, workflow: Ledger}
  - {name: Report, command: "true", dependsOn: [Ledger]}
---
name: Ledger
subWorkflow: true
jobs: [{name: Extract, workflow: Extract}]
---
name: Extract
subWorkflow: true
jobs:
  - name: Load
    command: |
      printf '\033[31m<img src=x onerror=alert(1)>\033[0m red\n'
      test -e "FOLDER/mended" || exit 3
      seq 200
      until test -e "FOLDER/go"; do sleep 0.1; done
      echo loaded
"""

BROKEN = """
name: <script>alert(1)</script>
jobs:
  - {name: Inner, workflow: Missing}
  - {name: Other, command: "true"}
"""


def test_a_leaf_is_reached_from_home_and_restarted_and_the_tree_heals(site):
    folder = site.installation.folder
    site.apply(TREE.replace("FOLDER", str(folder)))
    site.installation.json("build", "Close")

    page = site.open("/")
    page.get_by_role("link", name=re.compile("Load")).first.click()
    log = page.get_by_role("log")
    expect(log).to_have_text("<img src=x onerror=alert(1)> red")
    expect(log).to_be_in_viewport()

    (folder / "mended").touch()
    page.get_by_role("button", name="Restart", exact=True).click()
    expect(log).to_contain_text("200")
    log.evaluate("log => log.scrollTop = 40")
    (folder / "go").touch()
    expect(log).to_contain_text("loaded")
    expect(page.locator("#run-head .badge")).to_have_text("Completed")
    assert log.evaluate("log => log.scrollTop") == 40

    page.get_by_role("link", name="Attempt 1").click()
    expect(log).not_to_contain_text("loaded")
    page.keyboard.press("Escape")
    expect(page.locator(".node-name")).to_be_focused()
    page.get_by_label("Hierarchy").get_by_role("link", name="Close").click()
    expect(page.locator(".node .badge")).to_have_text(["Finished OK"] * 2)

    page.set_viewport_size({"width": 390, "height": 800})
    site.open("/runs/1/")
    for card in page.locator(".node").all():
        expect(card).to_be_in_viewport(ratio=1)
    first, second = (card.bounding_box() for card in page.locator(".node").all())
    assert second["y"] > first["y"] + first["height"]
    site.open("/history/")
    expect(page.get_by_role("link", name="History")).to_be_in_viewport(ratio=0.9)

    assert site.errors == []
    site.server.stop()
    expect(page.get_by_text("The connection is lost.")).to_be_visible()
    page.close()
    site.errors.clear()


def test_a_marker_explains_itself_and_goes_when_the_selection_is_skipped(site):
    site.apply(
        BROKEN.replace("Missing", "Gone")
        + "---\nname: Gone\nsubWorkflow: true\njobs: [{name: A, command: a}]"
    )
    site.apply(BROKEN, deploy=None)
    built = site.installation.json("build", "<script>alert(1)</script>", "--date", "2999-01-01")

    page = site.open(f"/runs/{built['runs'][0]['id']}/")
    expect(page.get_by_role("heading", level=1)).to_have_text("<script>alert(1)</script>")
    page.locator(".node .marker").hover()
    expect(page.get_by_role("tooltip")).to_contain_text("Missing")

    page.get_by_role("link", name="Job View").click()
    page.locator(".job-name .marker").focus()
    expect(page.get_by_role("tooltip")).to_contain_text("Missing")
    page.get_by_label("Select all").check()
    with page.expect_response(re.compile("view=list")):
        expect(page.get_by_role("button", name="Kill")).to_be_hidden()
    page.get_by_role("button", name="Skip").click()
    expect(page.get_by_role("dialog")).to_contain_text("Skip: 2 jobs")
    page.get_by_role("dialog").get_by_role("button", name="Skip").click()

    expect(page.locator(".job-list .badge")).to_have_text(["To be skipped"] * 2)
    expect(page.locator(".marker")).to_have_count(0)

    site.apply("{kind: Environment, name: other}", deploy=None)
    site.open("/")
    page.request.get(f"{site.address}/?env=other")  # As a second tab would.
    with page.expect_response(lambda answer: answer.request.headers.get("hx-target") == "tonight") as refresh:
        page.evaluate("htmx.trigger(document.body, 'done')")
    assert "2999" in refresh.value.text()
