"""The installed `rparity` command, in a new process."""

import os
import subprocess
import sysconfig


def shell(line, folder):
    """Type a line at a shell in `folder`. It must succeed, with no traceback."""
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    finished = subprocess.run(
        line,
        shell=True,
        cwd=folder,
        env=os.environ | {"PATH": path},
        capture_output=True,
        encoding="utf-8",
    )
    assert finished.returncode == 0, f"{line}\n{finished.stdout}\n{finished.stderr}"
    assert "Traceback" not in finished.stderr, finished.stderr
    return finished
