import time

PATIENCE = 60


def wait_until(condition, what="the condition", timeout=PATIENCE):
    """Return `condition()` as soon as it is true."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Gave up after {timeout} s waiting for {what}"
        time.sleep(0.05)
    return result
