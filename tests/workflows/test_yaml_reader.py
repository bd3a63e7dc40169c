import json

import pytest

from workflows.rules.yaml_reader import MAX_FILE_BYTES, read_sources

ALIAS_BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(30))
ALIAS_TOWER = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(60))


def data_of(text, file="flow.yaml"):
    sources, problems = read_sources(text.encode(), file)
    assert problems == []
    return [source.data for source in sources]


def test_a_file_holds_several_documents_and_empty_ones_are_passed_over():
    assert data_of("\ufeff---\n# nothing\n---\nname: A\r\n---\n[{name: B}, {name: C}]") == [
        {"name": name} for name in "ABC"
    ]


def test_anchors_and_merges_share_settings():
    [data] = data_of("a: &base {pool: p, priority: 1}\nb: {priority: 2, <<: *base}")

    assert data["b"] == {"pool": "p", "priority": "2"}


def test_json_is_read_as_programs_write_it():
    document = {"name": "🌙 close", "description": r"\ud83c\udf19"}

    assert data_of(json.dumps(document, indent="\t"), "flow.json") == [document]


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b"name: A\nname: B", "flow.yaml:2: the key 'name' is given twice, first on line 1"),
        (b"name: A\njobs:\n\t- name: B\n", "flow.yaml:3: not valid YAML: the line is indented with a tab"),
        ("name:\xa0A\njobs: []\n".encode(), "flow.yaml:1: not valid YAML: a non-breaking space"),
        ("jobs:\n\xa0\xa0- name: B\n".encode(), "flow.yaml:2: not valid YAML: a non-breaking space"),
        (b"name: A\njobs: [\n", "flow.yaml:3: not valid YAML"),
        (b"name: A\ndescription: caf\xe9", "flow.yaml:2: not UTF-8"),
        (b"name: A\ndescription: \x00", "flow.yaml:2: not valid YAML"),
        (b"command: ! grep -q ERROR log", "put the value in quotes"),
        (b"path: {{ folder }}", "a key must be text"),
        (b"a: &a [*a]", "no complete anchor"),
        (b"<<: text", "takes a mapping"),
        (b"[" * 100_000, "limited to 50 levels"),
        (ALIAS_TOWER.encode(), "limited to 50 levels"),
        (ALIAS_BOMB.encode(), "aliases expand past the limit of 10 MB"),
        (b"#" * (MAX_FILE_BYTES + 1), "limited to 10 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unreadable_input_is_refused(content, complaint):
    [problem] = read_sources(content, "flow.yaml")[1]

    assert complaint in str(problem)


def test_a_colon_inside_a_flow_mapping_s_value_is_text():
    (source,), problems = read_sources(b"{start: 06:00, urls: [json://127.0.0.1:9/x]}", "a.yaml")

    assert (source.data, problems) == ({"start": "06:00", "urls": ["json://127.0.0.1:9/x"]}, [])
