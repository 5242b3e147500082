"""Reading and checking settings. A bad one is reported and skipped; it never stops a hook."""

from __future__ import annotations

import os

from . import fastjson, files, paths, switches
from .errors import Error, describe
from .settings_table import PLANNING_KEYS, TABLE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def user_file() -> str:
    return os.path.join(paths.claude_dir(), "contextmd.json")


def project_file(project: str) -> str:
    return os.path.join(project, paths.PROJECT_SETTINGS)


def variable(key: str) -> str:
    return "CONTEXTMD_" + key.upper().replace(".", "_")


class Settings:
    """Defaults, then the user's file, `.planning/config.json`, the project's file and the environment.

    `project_values` stands in for the project's file, for settings read from a commit.
    """

    def __init__(self, project: str, project_values: dict[str, Any] | None = None) -> None:
        self._values: dict[str, Any] = {}
        self.sources: dict[str, str] = {}
        self.problems: list[str] = []
        self._apply(self._read(user_file()), user_file())
        planning = os.path.join(project, paths.PLANNING, "config.json")
        borrowed = self._read(planning)
        self._apply({key: borrowed[name] for name, key in PLANNING_KEYS.items() if borrowed.get(name)}, planning)
        path = project_file(project)
        if path != user_file():
            values = self._read(path) if project_values is None else flatten(project_values)
            self._apply(values, path, from_project=True)
        present = {name for name in os.environ if name.startswith("CONTEXTMD_")}
        for key in TABLE if present else ():
            if (name := variable(key)) in present and (os.environ[name] or TABLE[key].kind is not int):
                self._apply({key: os.environ[name]}, name)

    def __getitem__(self, key: str) -> Any:
        return self._values.get(key, TABLE[key].default)

    def _read(self, path: str) -> dict[str, Any]:
        try:
            return flatten(files.read_object(path))
        except (Error, OSError) as error:
            self.problems.append(describe(error))
            return {}

    def _apply(self, values: dict[str, Any], source: str, from_project: bool = False) -> None:
        for key, value in values.items():
            if key == "version" and fastjson.count(value) > 1:
                self.problems.append(f"{source} is for a newer contextmd (version {value}).")
            if key in ("version", "$schema"):
                continue
            try:
                checked = check(key, value)
                if from_project and TABLE[key].user_only:
                    raise Error(f"{key} is read only from {user_file()}.")
            except Error as error:
                self.problems.append(f"{source}: {error.fact}")
                continue
            if checked is not None:
                self._values[key], self.sources[key] = checked, source


def flatten(values: dict[str, Any]) -> dict[str, Any]:
    """`{"a": {"b": 1}}` and `{"a.b": 1}` mean the same."""
    flat: dict[str, Any] = {}
    for section, value in values.items():
        if isinstance(value, dict) and section not in TABLE:
            flat.update({f"{section}.{name}": item for name, item in value.items()})
        else:
            flat[section] = value
    return flat


def require_key(key: str) -> None:
    if key not in TABLE:
        import difflib

        close = [k for k in TABLE if k.endswith("." + key)] or difflib.get_close_matches(key[:100], TABLE, 1)
        hint = f" Did you mean {close[0]}?" if close else ""
        raise Error(f"there is no setting {key[:100]}.{hint}", "context-md config")


def check(key: str, value: Any) -> Any:
    """The value as its setting's type, or an Error. Text is converted, as the command line gives only text."""
    require_key(key)
    if value is None:
        return None
    setting = TABLE[key]
    result = _from_text(value, setting.kind) if isinstance(value, str) else value
    if setting.kind is int and isinstance(result, float) and result.is_integer():
        result = int(result)
    low, high = setting.between
    valid = type(result) is setting.kind
    if valid and setting.kind is int:
        valid = low <= result <= high
    elif valid and setting.kind in (list, dict):
        valid = all(isinstance(item, str) for item in (result if setting.kind is list else result.values()))
    elif valid and setting.choices:
        result = result.strip().lower()
        valid = result in setting.choices
    if not valid:
        raise Error(f"{key} must be {expected(key)}, not {fastjson.dumps(value)[:60]}.")
    return result


def expected(key: str) -> str:
    setting = TABLE[key]
    if setting.choices:
        return "one of " + ", ".join(setting.choices)
    if setting.kind is int:
        return f"a whole number from {setting.between[0]:,} to {setting.between[1]:,}"
    names: dict[type, str] = {bool: "true or false", list: "a list of strings", dict: "an object of strings"}
    return names.get(setting.kind, "a string")


def _from_text(text: str, kind: type) -> Any:
    word = text.strip().lower()
    try:
        if kind is bool:
            return switches.parse(word)
        if kind is int:
            scale = {"k": 1_000, "m": 1_000_000}.get(word[-1:], 1)
            whole, *groups = (word[:-1] if scale > 1 else word.rstrip("% ")).split(",")
            # "200,000" is a number; "2,5" is a decimal comma and must not become 25.
            return float(whole + "".join(groups)) * scale if all(len(g) == 3 for g in groups) else None
        if kind is dict or (kind is list and word.startswith("[")):
            return fastjson.loads(text)
    except ValueError:
        return None
    return [item.strip() for item in text.split(",") if item.strip()] if kind is list else text


def store(path: str, key: str, value: Any) -> None:
    """Set one key in a settings file, or remove it if `value` is None. Other keys are kept."""
    from .locks import Lock

    os.makedirs(os.path.dirname(path), exist_ok=True)
    with Lock(os.path.dirname(path)):
        values = files.read_object(path)
        if fastjson.count(values.get("version")) > 1:
            raise Error(f"{path} is for a newer contextmd.", "Update the plugin.")
        values.pop(key, None)
        section, _, name = key.rpartition(".")
        holder = values.setdefault(section, {}) if section else values
        if not isinstance(holder, dict):
            raise Error(f'"{section}" in {path} must be a JSON object.')
        if value is None:
            holder.pop(name, None)
        else:
            holder[name] = value
        if section and not holder:
            del values[section]
        files.write_atomic(path, fastjson.pretty(values))
