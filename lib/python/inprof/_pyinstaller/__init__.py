"""What PyInstaller needs to bundle inprof. It finds this through an entry point."""

import os


def hook_directories() -> list[str]:
    return [os.path.dirname(__file__)]
