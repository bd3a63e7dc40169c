"""Generated requests against a real server: no 500, and every answer as the OpenAPI document describes it."""

import os
import subprocess
import sys
from pathlib import Path

from config.bundled import bundled

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


def test_the_api_keeps_to_its_document(installation):
    server = installation.serve("up")
    installation.json("run", bundled("examples") / "tickets.yaml")
    token = installation.run("token", "admin").stdout.strip()
    server.stop()
    # With no agent, so that no generated command is ever run.
    address = f"http://127.0.0.1:{installation.serve('web').port}"

    checked = subprocess.run(
        [
            Path(sys.executable).with_name("schemathesis"),
            *("run", f"{address}/api/v1/schema/?format=json", "--url", address),
            *("--header", f"Authorization: Token {token}", "--checks", CHECKS),
            *("--phases", os.environ.get("TEST_API_PHASES", "fuzzing"), "--seed", "1"),
            *(
                "--max-examples",
                os.environ.get("TEST_API_EXAMPLES", "5"),
                "--suppress-health-check",
                "all",
                "--warnings",
                "off",
            ),
        ],
        cwd=installation.folder,
        capture_output=True,
        text=True,
    )

    assert checked.returncode == 0, checked.stdout + checked.stderr
