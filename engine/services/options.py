"""Flags that the service commands share."""

import argparse

DEFAULT_SLOTS = 16


def add_server_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: 127.0.0.1)")
    parser.add_argument("--port", type=_port, default=8000, help="the port to listen on (default: 8000)")


def add_slots(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--slots", type=_slots, default=DEFAULT_SLOTS, help=f"commands at once (default: {DEFAULT_SLOTS})"
    )


def _port(text: str) -> int:
    return _whole_number(text, 0, 65535)


def _slots(text: str) -> int:
    return _whole_number(text, 1, 100_000)


def _whole_number(text: str, least: int, most: int) -> int:
    if not text.isdecimal() or not least <= int(text) <= most:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from {least} to {most}")
    return int(text)
