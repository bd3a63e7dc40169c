from tests.support.trees import all_runs, job_named

ONE_SLOT = """
    kind: Environment
    name: default
    maxRunningJobs: 1
    ---
    name: Middle
    subWorkflow: true
    jobs: [{name: RunInner, workflow: Inner}]
    ---
    name: Inner
    subWorkflow: true
    jobs: [{name: RunLeaf, workflow: Leaf}]
    ---
    name: Leaf
    subWorkflow: true
    jobs:
      - name: Work
        command: mkdir busy && sleep 0.1 && echo "$NESTFLOW_RUN_ID" >> worked && rmdir busy
"""
PARENT = """\
    ---
    name: Parent%d
    jobs: [{name: RunMiddle, workflow: Middle}]
"""
FAILING = """
    name: Top
    jobs:
      - {name: RunMiddle, workflow: Middle}
      - {name: Publish, command: touch published, dependsOn: [RunMiddle]}
    ---
    name: Middle
    subWorkflow: true
    jobs: [{name: RunInner, workflow: Inner}]
    ---
    name: Inner
    subWorkflow: true
    jobs: [{name: RunLeaf, workflow: Leaf}]
    ---
    name: Leaf
    subWorkflow: true
    jobs:
      - name: Balance
        command: seq -f 'row %g.' 500; echo "out by $((40 + 2)) cents" >&2; exit 7
"""


def test_five_parents_nested_three_deep_share_one_slot(installation):
    definitions = installation.write("parents.yaml", ONE_SLOT + "".join(PARENT % n for n in range(5)))
    installation.json("apply", definitions, "--deploy", "default")
    built = [installation.json("build", f"Parent{n}")["runs"][0]["id"] for n in range(5)]

    installation.serve("up", "--slots", 1)

    finished = [installation.json("runs", "wait", run_id, "--timeout", 50) for run_id in built]
    runs = [run for top in finished for run in all_runs(top)]
    assert [run["status"] for run in runs] == ["COMPLETED"] * 20
    worked = (installation.folder / "worked").read_text().split()
    assert sorted(map(int, worked)) == sorted(run["id"] for run in runs if run["depth"] == 3)


def test_a_failure_three_levels_down_fails_every_ancestor_and_is_shown(embedded):
    outcome = embedded.run("run", embedded.write("failing.yaml", FAILING))

    assert outcome.status == 1
    shown = outcome.stdout + outcome.stderr
    assert r"Top\RunMiddle\RunInner\RunLeaf\Balance" in shown
    assert "row 500." in shown and "out by 42 cents" in shown
    assert "row 1." not in shown
    assert "\x1b" not in shown

    [listed] = embedded.json("runs", "list")
    top = embedded.json("runs", "show", listed["id"])
    assert [run["status"] for run in all_runs(top)] == ["FAILED"] * 4
    for name in ["RunMiddle", "RunInner", "RunLeaf"]:
        assert job_named(top, name)["status"] == "FAILED"
        assert "Balance" in job_named(top, name)["termination_description"]
    assert job_named(top, "Balance")["exit_code"] == 7
    assert job_named(top, "Publish")["status"] == "NOT_RUN"
    assert not (embedded.folder / "published").exists()
