"""Nestflow installed as a user installs it: in an environment of its own, away from the checkout."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from uv import find_uv_bin

from tests.support.close import assert_books_closed, close_options
from tests.support.installation import Installation

CHECKOUT = Path(__file__).parents[2]


def call(*command, cwd):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def wheel(source):
    call(find_uv_bin(), "build", "--python", sys.executable, cwd=source)  # By way of the source archive.
    [built] = source.glob("dist/*.whl")
    return built


def git_url(source):
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    git = ["git", "-c", "user.name=Tests", "-c", "user.email=tests@example.com", "-c", "commit.gpgsign=false"]
    for step in (["init"], ["add", "."], ["commit", "--message", "The working tree"]):
        call(*git, *step, cwd=source)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("package", [wheel, git_url])
def test_an_install_runs_the_example_that_it_ships(package, tmp_path):
    source, venv, uv = tmp_path / "source", tmp_path / "venv", find_uv_bin()
    shutil.copytree(CHECKOUT, source, ignore=shutil.ignore_patterns(".*", "__pycache__", "dist"))
    locked = tmp_path / "locked.txt"
    locked.write_text(call(uv, "export", "--frozen", "--no-hashes", "--no-emit-project", cwd=source))
    call(uv, "venv", "--python", sys.executable, venv, cwd=tmp_path)
    call(uv, "pip", "install", "--python", venv, "--constraints", locked, package(source), cwd=tmp_path)
    shutil.rmtree(source)

    ask = "from config.bundled import bundled; print(bundled('examples'), end='')"
    examples = Path(call(venv / "bin/python", "-I", "-c", ask, cwd=tmp_path))
    assert examples.is_relative_to(venv)
    with Installation(tmp_path / "user", program=venv / "bin/nestflow") as installation:
        run = installation.json("run", examples / "nightly-close.yaml", *close_options(installation))
        assert_books_closed(installation, run)
