"""A program that imports the commands once, and forks a process for each command that `forks.py` sends it.

It has no environment and no project of its own, so a module that read either while it was imported would fail its tests.
"""

import gc
import importlib
import json
import os
import socket
import sys
import time

# The commands import these only when they need them.
LAZY_LIBRARIES = ("filelock", "jinja2", "markdown_it", "orjson", "rich.cells")


def preload(command_modules):
    for name in ("app", *command_modules):
        importlib.import_module(f"contextmd_hooks.cli.{name}")
    for name in LAZY_LIBRARIES:
        importlib.import_module(name)
    build_what_is_built_on_first_use()
    # A collection in a child would copy every page that it walks.
    gc.freeze()


def build_what_is_built_on_first_use():
    from contextmd_hooks.issues import rendering
    from contextmd_hooks.issues.store.stored import Stored

    for model in Stored.__subclasses__():
        model.model_rebuild()
    templates = rendering._environment()
    for name in templates.list_templates(filter_func=lambda name: not name.startswith("github/")):
        templates.get_template(name)


def serve(channel):
    """For each command, answers with its process id and then its exit code. Returns only in a child."""
    while True:
        message, streams, _, _ = socket.recv_fds(channel, 1, 4)
        if not message:
            sys.exit()
        pid = os.fork()
        if pid == 0:
            channel.close()
            return streams
        for descriptor in streams:
            os.close(descriptor)
        channel.sendall(b"%d\n" % pid)
        _, status = os.waitpid(pid, 0)
        channel.sendall(b"%d\n" % os.waitstatus_to_exitcode(status))


def become_the_command(streams):
    from contextmd_hooks import cli

    *standard_streams, request_pipe = streams
    for number, descriptor in enumerate(standard_streams):
        os.dup2(descriptor, number)
        os.close(descriptor)
    with open(request_pipe, encoding="utf-8") as pipe:
        request = json.load(pipe)
    os.chdir(request["cwd"])
    os.environ.clear()
    os.environ.update(request["env"], PWD=os.getcwd())
    time.tzset()
    sys.argv = ["-c", *request["args"]]

    try:
        cli.main()
    except SystemExit as ending:
        # Python's own exit would copy every page of the modules in order to free them.
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(ending.code)


if __name__ == "__main__":
    root, channel_number, *command_modules = sys.argv[1:]
    sys.path.insert(0, root)
    preload(command_modules)
    become_the_command(serve(socket.socket(fileno=int(channel_number))))
