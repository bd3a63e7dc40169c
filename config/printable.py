import re

CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: str, replacement: str = "\N{REPLACEMENT CHARACTER}") -> str:
    """`text` with nothing in it that a terminal would obey. Tabs and line ends are kept."""
    return CONTROL_CHARACTERS.sub(replacement, text.replace("\r\n", "\n"))
