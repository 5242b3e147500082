"""The programs, such as Git LFS, through which git passes a file's content. One can be slow, broken or missing."""

from __future__ import annotations

import re

from .git import Git, nul_separated

# The rest of a git command's time is kept for doing without them.
_SHARE_OF_THE_TIME = 1 / 3
_ENCRYPTS = re.compile(r"crypt|sops|secret|vault", re.IGNORECASE)


class Filters:
    def __init__(self, git: Git) -> None:
        self._git = git
        keys = git.ask("config", "-z", "--name-only", "--get-regexp", r"^filter\..+\.").split("\0")
        self.names = sorted({key.removeprefix("filter.").rpartition(".")[0] for key in keys if key})

    def by_path(self, paths: list[str]) -> dict[str, str]:
        """The filter's name, for each of the paths that has one."""
        if not self.names:
            return {}
        # Git prints three fields for each: the path, "filter", and the name.
        fields = self._git("check-attr", "-z", "--stdin", "filter", stdin=nul_separated(paths)).split("\0")
        return {path: name for path, name in zip(fields[::3], fields[2::3]) if name in self.names}

    def hurried(self) -> Git:
        """Git that gives up early."""
        return self._git.within(self._git.timeout * _SHARE_OF_THE_TIME)

    def switched_off(self) -> Git:
        """Git that takes each file as it is on disk."""
        values = {"clean": "", "smudge": "", "process": "", "required": "false"}
        settings = {f"filter.{name}.{key}": value for name in self.names for key, value in values.items()}
        env = {"GIT_CONFIG_COUNT": str(len(settings))}
        for number, (key, value) in enumerate(settings.items()):
            env[f"GIT_CONFIG_KEY_{number}"] = key
            env[f"GIT_CONFIG_VALUE_{number}"] = value
        return self._git.using(**env)


def may_encrypt(name: str) -> bool:
    """As git-crypt and transcrypt do. Without such a filter, git would store a secret in the clear."""
    return bool(_ENCRYPTS.search(name))
