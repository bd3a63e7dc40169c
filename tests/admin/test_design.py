from html.parser import HTMLParser
from pathlib import Path

import pytest
from django.urls import reverse

from workflows.edit_jobs import editable_draft
from workflows.lookup import find_workflow
from workflows.models import History

EVERY_KEY = Path(__file__).parents[1] / "workflows" / "every_key.yaml"
CHAIN = """
name: Chain
jobs:
  - {name: First, command: "true", pool: batch}
  - name: Second
    noop: true
    pool: kept
    dependsOn: [first, {workflow: chain, job: First, previous: true}, {workflow: Other, job: First}]
"""


class Rendered(HTMLParser):
    """What a browser would post from one form of a page."""

    def __init__(self, response, form):
        super().__init__()
        self.data, self.form, self.inside, self.templates, self.filling = {}, form, False, 0, None
        self.feed(response.text)

    def handle_starttag(self, tag, attributes):
        attrs = dict(attributes)
        self.templates += tag == "template"
        if tag == "form":
            self.inside = attrs.get("id") == self.form
        if not self.inside or self.templates or "disabled" in attrs:
            return
        if tag == "option" and self.filling:
            if "selected" in attrs or self.filling[-1] is None:
                self.filling[-1] = attrs["value"]
        elif tag in ("select", "textarea"):
            self.filling = self.data.setdefault(attrs["name"], [])
            self.filling.append(None)
        elif tag == "input" and "name" in attrs and attrs["type"] != "submit":
            if attrs["type"] != "checkbox":
                self.data.setdefault(attrs["name"], []).append(attrs.get("value", ""))
            elif "checked" in attrs:
                self.data.setdefault(attrs["name"], []).append(attrs.get("value", "on"))

    def handle_data(self, text):
        if self.filling and self.lasttag == "textarea":
            self.filling[-1] = text.removeprefix("\n").replace("\n", "\r\n")

    def handle_endtag(self, tag):
        self.templates -= tag == "template"
        self.inside &= tag != "form"
        if tag in ("select", "textarea"):
            self.filling = None


class Canvas:
    def __init__(self, client, name):
        self.client, self.workflow = client, find_workflow(name)
        self.url = reverse("admin:workflow_design", args=[self.workflow.pk])

    @property
    def draft(self):
        return editable_draft(self.workflow)

    def open(self, query):
        return Rendered(self.client.get(f"{self.url}?{query}"), "job-editor").data

    def save(self, query, form=None, **changes):
        return self.client.post(f"{self.url}?{query}", (form or self.open(query)) | changes)

    def act(self, verb, **data):
        referer = {"Referer": f"http://testserver{self.url}"}
        return self.client.post(f"{self.url}{verb}/", data, headers=referer, follow=True).text

    def needs(self, index):
        return [(need.job, need.when) for need in self.draft.jobs[index].depends_on]


@pytest.fixture
def canvas(cli, client, admin_user, tmp_path):
    def applied(text, name):
        (tmp_path / "all.yaml").write_text(text)
        outcome = cli("apply", tmp_path / "all.yaml")
        assert outcome.status == 0, str(outcome)
        return Canvas(client, name)

    client.force_login(admin_user, "django.contrib.auth.backends.ModelBackend")
    return applied


@pytest.fixture
def everything(canvas):
    return canvas(f"kind: Calendar\nname: Bank\n---\n{EVERY_KEY.read_text()}", "Everything")


@pytest.fixture
def chain(canvas):
    return canvas(CHAIN, "Chain")


def test_every_key_survives_each_job_being_opened_and_saved(everything):
    before = everything.draft
    for job in before.jobs:
        saved = everything.save(f"job={job.name}")
        assert saved.status_code == 302, saved.context["form"].errors
    assert everything.draft == before


def test_every_key_survives_the_overview_being_opened_and_saved(everything, client):
    before, url = everything.draft, reverse("admin:workflows_workflow_change", args=[everything.workflow.pk])
    assert client.post(url, Rendered(client.get(url), "workflow_form").data).status_code == 302
    assert everything.draft == before


def test_an_instance_keeps_a_value_of_several_lines(canvas):
    lines = canvas(
        'name: W\njobs: [{name: J, noop: true, instances: [{name: I, properties: {A: "x\\n\\n B=y\\n", C: ""}}]}]',
        "W",
    )
    before = lines.draft
    assert lines.save("job=J").status_code == 302
    assert lines.draft == before


def test_a_stale_form_overwrites_nothing_and_keeps_what_was_typed(chain):
    mine, other = chain.open("job=First"), chain.open("job=Second")
    chain.save("job=First", description="Theirs")

    page = chain.save("job=First", mine, description="Mine").text
    assert "Somebody else has changed this" in page
    assert "Mine" in page
    assert "Somebody else has changed this" in chain.act("delete", job="First", opened=mine["opened"])
    assert chain.draft.jobs[0].description == "Theirs"
    assert chain.save("job=Second", other, description="Unrelated").status_code == 302


def test_successors_follow_a_renamed_job_but_only_in_this_workflow(chain):
    chain.save("job=First", name="Start")
    assert [job for job, _ in chain.needs(1)] == ["Start", "Start", "First"]
    entry = History.objects.get(action="change job")
    assert (entry.actor, entry.before["name"], entry.after["name"]) == ("admin", "First", "Start")


def test_successors_stop_waiting_for_a_deleted_job(chain):
    chain.act("delete", job="First", opened=chain.open("job=First")["opened"])
    [second] = chain.draft.jobs
    assert [need.workflow.name for need in second.depends_on] == ["Other"]


def test_jobs_are_joined_once_and_parted(chain):
    chain.act("join", predecessor="First", successor="Second", when="failure")
    assert chain.needs(1) == [("first", "failure"), ("First", "success"), ("First", "success")]
    chain.act("part", predecessor="First", successor="Second")
    assert chain.needs(1) == [("First", "success"), ("First", "success")]


def test_a_cycle_a_duplicate_name_and_a_bad_value_are_refused_on_the_page(chain):
    before = chain.draft
    assert "dependency cycle" in chain.act("join", predecessor="Second", successor="First")
    assert "has no job" in chain.act("join", predecessor="Gone", successor="First")
    assert "duplicate job name" in chain.save("add", name="FIRST", taskDefinition__type="internal:null").text
    assert "expected a duration" in chain.save("job=First", timeout="soon").text
    assert chain.draft == before


def test_a_new_type_drops_the_fields_of_the_old_one(chain):
    chain.save("job=First", taskDefinition__type="internal:null")
    chain.save("job=Second")
    assert [job.pool for job in chain.draft.jobs] == ["default", "kept"]


def test_a_version_cannot_be_edited(chain):
    before = chain.draft
    chain.save("version=1&job=First", chain.open("job=First"), description="Changed")
    assert chain.draft == before
    assert "has no version" in chain.client.get(f"{chain.url}?version=x", follow=True).text


def test_a_job_name_stays_text(chain):
    chain.save("job=First", name="<script>alert(1)</script>")
    assert "<script>alert" not in chain.client.get(chain.url, {"job": "Second"}).text
    assert chain.draft.jobs[0].name == "<script>alert(1)</script>"
