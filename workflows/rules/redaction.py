def redacted(url: str) -> str:
    """A notification URL can hold its token in any part, even the host, so only the scheme is shown."""
    return f"{url.partition('://')[0]}://…"
