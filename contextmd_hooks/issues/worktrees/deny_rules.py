"""Deny rules that keep a worktree's file tools out of the main checkout and the other worktrees."""

from __future__ import annotations

import os
import re

from ...core import fastjson, files, paths
from ...core.git import Git
from ..store.repo import Repo
from . import provision

LOCAL_SETTINGS = ".claude/settings.local.json"


def rules(repo: Repo, folder: str) -> list[str]:
    places = [os.path.join(repo.common, "config")]
    for other in repo.checkouts():
        if not paths.inside(folder, other):
            places.append(os.path.join(other, "**"))
            continue
        # A checkout that holds this worktree cannot be denied whole, so deny all that lies beside the way down.
        inner = os.path.realpath(folder)
        while inner != os.path.realpath(other):
            inner, name = os.path.split(inner)
            beside = [os.path.join(inner, entry) for entry in paths.entries(inner) if entry != name]
            places += [os.path.join(path, "**") if os.path.isdir(path) else path for path in beside]
    return [f"{tool}(/{_pattern(place)})" for place in dict.fromkeys(places) for tool in ("Read", "Edit")]


def _pattern(place: str) -> str:
    place = re.sub(r"^([A-Za-z]):", lambda drive: "/" + drive[1].lower(), place.replace(os.sep, "/"))
    return re.sub(r"[\[\]]", r"\\\g<0>", place)


def write(repo: Repo, folder: str) -> bool:
    """Add the rules to the worktree's local settings. False if that file is tracked, and so left alone."""
    path = os.path.join(folder, LOCAL_SETTINGS)
    if Git(folder).ask("ls-files", "--", LOCAL_SETTINGS) or not paths.inside(path, folder):
        return False
    if not Git(folder).succeeds("check-ignore", "--quiet", LOCAL_SETTINGS):
        provision.exclude(repo, "/" + LOCAL_SETTINGS)
    settings = files.read_object(path)
    permissions = settings["permissions"] = fastjson.mapping(settings.get("permissions"))
    permissions["deny"] = list(dict.fromkeys([*(permissions.get("deny") or []), *rules(repo, folder)]))
    os.makedirs(os.path.dirname(path), exist_ok=True)
    files.write_atomic(path, fastjson.pretty(settings))
    return True


def arguments(repo: Repo, folder: str) -> list[str]:
    """The same rules for a session that we start, where the model cannot edit them."""
    return ["--settings", fastjson.dumps({"permissions": {"deny": rules(repo, folder)}})]
