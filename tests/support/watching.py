"""What a test can see of a session from outside: the notifications it raises, and the Python that it starts."""

import json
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
