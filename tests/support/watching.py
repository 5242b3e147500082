"""What a test can see of a session from outside: its notifications, the Python that it starts, and its terminal."""

import json
import os
import pty
import subprocess
import sys


def _add_to_settings(world, **settings):
    path = world.home / ".claude/settings.json"
    world.write(path.name, {**(json.loads(path.read_text()) if path.exists() else {}), **settings}, path.parent)


def notifications(world):
    """Returns a function that lists what plugins have raised. Claude Code passes each to a Notification hook."""
    log = world.write("notifications", "", world.folder)
    hook = {"type": "command", "command": f"(cat; echo) >> '{log}'"}
    _add_to_settings(world, hooks={"Notification": [{"hooks": [hook]}]})

    def raised():
        events = [json.loads(line) for line in log.read_text().splitlines() if line.endswith("}")]
        return [event["message"] for event in events if event["notification_type"] == "plugin_notification"]

    return raised


def python_starts(world):
    """Returns a function that lists the module of each start of Python."""
    log = world.write("starts", "", world.folder)
    counter = world.script("python", f'echo "$*" >> \'{log}\'; exec "{sys.executable}" "$@"', world.folder)
    world.env["CONTEXTMD_PYTHON"] = str(counter)
    return lambda: [line.partition("contextmd_hooks.hooks.")[2].split()[0] for line in log.read_text().splitlines()]


def on_a_terminal(world, *argv, typed="", when_shown=None):
    """Run a command to its end, and return what it showed. `when_shown` is some words, and what to call at them."""
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    seen = b""
    with subprocess.Popen(argv, cwd=world.project, env=world.env, **streams):
        os.close(theirs)
        os.write(ours, typed.encode())
        try:
            while chunk := os.read(ours, 4096):
                seen += chunk
                if when_shown and when_shown[0].encode() in seen:
                    when_shown[1]()
        except OSError:  # the command has closed its end
            pass
        finally:
            os.close(ours)
    return seen.decode()
