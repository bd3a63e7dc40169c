"""Flags that the service commands share."""

import argparse
import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NoReturn

from workflows.rules.errors import Refusal

DEFAULT_SLOTS = 16


def add_server_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: 127.0.0.1)")
    parser.add_argument("--port", type=_port, default=8000, help="the port to listen on (default: 8000)")


def add_slots(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--slots",
        type=_slots,
        default=DEFAULT_SLOTS,
        help=f"how many commands the agent runs at once (default: {DEFAULT_SLOTS})",
    )


def add_allowed_users(parser: argparse.ArgumentParser, *, is_remote: bool = False) -> None:
    parser.add_argument(
        "--allow-user",
        type=_refuse_user if is_remote else _allowed_user,
        action="append",
        default=[],
        metavar="USER",
        help="a system user that a job's runAs may name; repeat for more (default: none)",
    )


def add_dialling_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("an agent with only a URL and a token")
    group.add_argument("--server", metavar="URL", help="the server to connect to, in place of the database")
    group.add_argument(
        "--token-file",
        type=Path,
        metavar="FILE",
        help="a file with the agent's token, in place of NESTFLOW_AGENT_TOKEN",
    )
    group.add_argument(
        "--ca-file", default="", metavar="FILE", help="a private CA's certificate (default: NESTFLOW_CA_FILE)"
    )
    group.add_argument(
        "--spool",
        type=Path,
        metavar="FOLDER",
        help="where to keep the spool, which has running commands' output (default: the data folder)",
    )


def doubts_about_pools(pools: Iterable[str]) -> Iterator[str]:
    """A pool's name may hold a comma, so it cannot be split there."""
    for pool in pools:
        if len(parts := [part.strip() for part in pool.split(",") if part.strip()]) > 1:
            flags = " ".join(f"--pool {shlex.quote(part)}" for part in parts)
            yield f"'{pool}' is taken as the name of one pool. For several, give {flags}."


def _allowed_user(name: str) -> str:
    # Imported late, so that a command that allows no user starts without the agent's code.
    from engine.agents.run_as import other_account

    try:
        other_account(name)
    except Refusal as refusal:
        raise argparse.ArgumentTypeError(refusal.message) from None
    return name


def _refuse_user(name: str) -> NoReturn:
    """The name is not looked up, because the answer would tell which system users the server has."""
    raise argparse.ArgumentTypeError(
        "a command against a server starts no agent. Give this flag to the agent that runs the job."
    )


def _port(text: str) -> int:
    return _whole_number(text, 0, 65535)


def _slots(text: str) -> int:
    return _whole_number(text, 1, 100_000)


def _whole_number(text: str, least: int, most: int) -> int:
    if not text.isdecimal() or not least <= int(text) <= most:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from {least} to {most}")
    return int(text)
