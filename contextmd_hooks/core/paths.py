"""Where things are stored."""

from __future__ import annotations

import os

from . import files

PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
AGENT_CONTEXT = ".agent-context"
PLANNING = ".planning"
PROJECT_SETTINGS = os.path.join(".claude", "contextmd.json")
_PROJECT_MARKERS = (".git", PLANNING, PROJECT_SETTINGS)


def home() -> str:
    return os.path.expanduser("~")


def claude_dir() -> str:
    return os.environ.get("CLAUDE_CONFIG_DIR") or os.path.join(home(), ".claude")


def state_dir(*parts: str) -> str:
    base = os.environ.get("CONTEXTMD_STATE_DIR") or os.path.join(home(), ".omc", "state", "contextmd")
    return os.path.join(base, *parts)


def data_dir(*parts: str) -> str:
    base = os.environ.get("XDG_DATA_HOME") or os.path.join(home(), ".local", "share")
    return os.path.join(base, "contextmd", *parts)


def project_queue(project: str) -> str:
    return os.path.join(project, PLANNING, "queue.json")


def global_queue() -> str:
    return os.path.join(claude_dir(), "queue.json")


def handoffs_dir(project: str) -> str:
    return os.path.join(project, AGENT_CONTEXT, "handoffs")


def is_linked_worktree(folder: str) -> bool:
    return bool(_repository_of_worktree(folder))


def common_git_dir(folder: str) -> str:
    """The git folder that all of a repository's worktrees share, found without starting git. It may not exist."""
    return os.path.normpath(os.path.join(folder, _repository_of_worktree(folder) or ".git"))


def _repository_of_worktree(folder: str) -> str:
    git_file = os.path.join(folder, ".git")
    if not os.path.isfile(git_file):
        return ""
    with open(git_file, "rb") as file:
        repository, _, rest = file.read(4096).rpartition(b"/worktrees/")
    if b"/modules/" in rest:  # as a submodule's has, in a worktree too
        return ""
    return os.fsdecode(repository).removeprefix("gitdir: ")


def worktree_marker(project: str) -> str:
    """The file that marks a folder as an issue's worktree."""
    return os.path.join(project, AGENT_CONTEXT, "worktree.json")


def key(text: str) -> str:
    """A file name that stands for any text."""
    import hashlib  # too slow to load for an idle hook

    return hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()[:24]


def run_dir(path: str) -> str:
    """The state of runs on a work tree or a queue file. A run holds this folder's lock."""
    return state_dir(".runs", key(os.path.realpath(path)))


def plugin_files() -> str:
    """The folder with hooks.json: the repository's root, or its copy inside a wheel."""
    packaged = os.path.join(PACKAGE, "_plugin")
    return packaged if os.path.isdir(packaged) else os.path.dirname(PACKAGE)


def private_dir(path: str) -> str:
    """Create a folder below the state folder, which only the user may read."""
    if not os.path.isdir(path):
        os.makedirs(state_dir(), mode=0o700, exist_ok=True)
        os.makedirs(path, mode=0o700, exist_ok=True)
    return path


def agent_context(project: str, *parts: str) -> str:
    """Create a folder in the project's `.agent-context/`, which keeps itself out of git."""
    base = os.path.join(project, AGENT_CONTEXT)
    path = os.path.join(base, *parts)
    os.makedirs(path, exist_ok=True)
    ignore = os.path.join(base, ".gitignore")
    if not os.path.lexists(ignore):
        files.write_atomic(ignore, b"*\n")
    return path


def find_project(start: str) -> str:
    """The nearest folder at or above `start` that looks like a project's root, else `start`.

    The home folder holds the user's own settings and often a dotfiles repository, so the
    search stops below it.
    """
    start = os.path.abspath(start)
    home_folder = home()
    folder = start
    while folder != home_folder:
        for marker in _PROJECT_MARKERS:
            if os.path.exists(os.path.join(folder, marker)):
                return folder
        parent = os.path.dirname(folder)
        if parent == folder:
            break
        folder = parent
    return start


def inside(path: str, folder: str) -> bool:
    """Whether `path` is in `folder` once links are followed."""
    path = os.path.realpath(path)
    folder = os.path.realpath(folder)
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


def shown(path: str, project: str) -> str:
    """A path as short as it can be shown to someone working in `project`."""
    if path.startswith(project + os.sep):
        return path.removeprefix(project + os.sep)
    if path.startswith(home() + os.sep):
        return "~" + path.removeprefix(home())
    return path


def entries(folder: str) -> list[str]:
    """The sorted names in a folder; none if it does not exist."""
    try:
        return sorted(os.listdir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return []


def saved_status_line() -> str:
    """Where `install --statusline` keeps the status line that was there before."""
    return data_dir("statusline.json")
