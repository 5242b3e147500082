"""Starting Claude Code for a run, to work or to review."""

from __future__ import annotations

from collections.abc import Callable

from ..claude import headless, plugins
from ..claude.stream import Stream
from .run import Run


def run_session(run: Run, launch: headless.Launch, watch: Callable[[Stream], bool]) -> headless.Exit:
    """Managed settings can come from a server, so only Claude Code's refusal shows that they forbid our copy."""
    if not run.uses_installed_plugin and not plugins.only_managed_hooks_run():
        exited = headless.run_session(launch, watch)
        if not exited.refused_our_plugin:
            return exited
        run.note(f"the managed setting {plugins.NO_SIDELOADING_SETTING} is on, so the installed plugin is used")
    run.uses_installed_plugin = True
    return headless.run_session(launch._replace(uses_installed_plugin=True), watch)
