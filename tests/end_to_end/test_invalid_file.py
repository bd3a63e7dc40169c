INVALID = """\
    name: Sound
    jobs: [{name: Fine, command: "true"}]
    ---
    name: Broken
    jobs:
      - {name: First, command: "true", dependOn: [Second]}
    ---
    name: Dangling
    jobs:
      - {name: Second, command: "true", dependsOn: [Nowhere]}
"""


def test_running_an_invalid_file_lists_every_problem_and_stores_nothing(embedded):
    outcome = embedded.run("run", embedded.write("invalid.yaml", INVALID))

    assert outcome.status == 1
    assert "invalid.yaml:6" in outcome.stderr and "invalid.yaml:10" in outcome.stderr
    assert embedded.run("build", "Sound", "--json").json["error"]["code"] == "not_found"
