import getpass
import os


def system_user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # Containers often run under a uid that has no name.
        return f"uid {os.getuid()}"
