"""Reading and checking settings. A bad one is reported and skipped; it never stops a hook."""

from __future__ import annotations

import os

from . import fastjson, files, paths, switches
from .errors import Error, describe
from .settings_table import PLANNING_KEYS, TABLE, Setting

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

VERSION = 1
_VARIABLE_PREFIX = "CONTEXTMD_"
_MULTIPLIERS = {"k": 1_000, "m": 1_000_000}
_NUMBERS = (int, float)
_KIND_NAMES: dict[type, str] = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "a string",
    list: "a list of strings",
    dict: "an object of strings",
}


def user_file() -> str:
    return os.path.join(paths.claude_dir(), "contextmd.json")


def project_file(project: str) -> str:
    return os.path.join(project, paths.PROJECT_SETTINGS)


def variable(key: str) -> str:
    """The environment variable that sets `key`."""
    return _VARIABLE_PREFIX + key.upper().replace(".", "_")


class Settings:
    """Defaults, then the user's file, `.planning/config.json`, the project's file and the environment.

    `project_values` stands in for the project's file, for settings read from a commit.
    """

    def __init__(self, project: str, project_values: dict[str, Any] | None = None) -> None:
        self._values: dict[str, Any] = {}
        # The file or variable that each value came from. Defaults are not listed.
        self.sources: dict[str, str] = {}
        self.problems: list[str] = []
        # The problems through which a check may be missing or wrong.
        self.check_problems: list[str] = []

        self._apply(self._read(user_file()), user_file())
        self._apply_planning_config(project)
        self._apply_project_file(project, project_values)
        self._apply_environment()

    def __getitem__(self, key: str) -> Any:
        return self._values.get(key, TABLE[key].default)

    def _apply_planning_config(self, project: str) -> None:
        path = os.path.join(project, paths.PLANNING, "config.json")
        config = self._read(path, may_hold_checks=False)
        values = {key: config[name] for name, key in PLANNING_KEYS.items() if config.get(name)}
        self._apply(values, path)

    def _apply_project_file(self, project: str, stand_in: dict[str, Any] | None) -> None:
        path = project_file(project)
        if path == user_file():  # the project is the home folder
            return
        values = self._read(path) if stand_in is None else flatten(stand_in)
        self._apply(values, path, from_project=True)

    def _apply_environment(self) -> None:
        present = {name for name in os.environ if name.startswith(_VARIABLE_PREFIX)}
        if not present:
            return
        for key, setting in TABLE.items():
            name = variable(key)
            if name not in present:
                continue
            value = os.environ[name]
            if value or setting.kind not in _NUMBERS:  # for a number, an empty variable counts as unset
                self._apply({key: value}, name)

    def _read(self, path: str, may_hold_checks: bool = True) -> dict[str, Any]:
        try:
            return flatten(files.read_object(path))
        except (Error, OSError) as error:
            self.problems.append(describe(error))
            if may_hold_checks:
                self.check_problems.append(describe(error))
            return {}

    def _apply(self, values: dict[str, Any], source: str, from_project: bool = False) -> None:
        for key, value in values.items():
            if key == "version":
                if fastjson.count(value) > VERSION:
                    self.problems.append(f"{source} is for a newer contextmd (version {value}).")
            elif key != "$schema":
                self._set(key, value, source, from_project)

    def _set(self, key: str, value: Any, source: str, from_project: bool) -> None:
        try:
            checked = check(key, value)
            if source in files.undecoded and "\\ufffd" in fastjson.dumps(value):
                raise Error(f"{key} has characters that are not UTF-8.")
        except Error as error:
            self.problems.append(f"{source}: {error.fact}")
            if _is_meant_for_checks(key):
                self.check_problems.append(f"{_place(source, key)}: {error.fact}")
            return
        if from_project and TABLE[key].user_only:
            self.problems.append(f"{source}: {key} is read only from {user_file()}.")
        elif checked is not None:
            self._values[key] = checked
            self.sources[key] = source


def _is_meant_for_checks(key: str) -> bool:
    """Also true of a misspelt key, such as `chekcs.test`, and of `test` outside its section."""
    key = key.strip().lower()
    if key in TABLE:
        return key.startswith("checks.")
    nearest = _similar_keys(key)[:1]
    return any(name.startswith("check") for name in (key, *nearest))


def _place(source: str, key: str) -> str:
    """The file and line that hold a key. A variable has only its name."""
    if source.startswith(_VARIABLE_PREFIX):
        return source
    text = files.read_text(source) or ""
    section, _, name = key.partition(".")
    position = text.find(f'"{key}"')
    if position < 0:
        position = text.find(f'"{name}"', text.find(f'"{section}"'))
    if position < 0:
        return source
    return f"{source}, line {files.line_at(text, position)}"


def flatten(values: dict[str, Any]) -> dict[str, Any]:
    """Turn `{"a": {"b": 1}}` into `{"a.b": 1}`. A settings file may use either form."""
    flat: dict[str, Any] = {}
    for name, value in values.items():
        is_section = isinstance(value, dict) and name not in TABLE
        if not is_section:
            flat[name] = value
            continue
        for inner_name, inner_value in value.items():
            flat[f"{name}.{inner_name}"] = inner_value
    return flat


def require_key(key: str) -> None:
    if key in TABLE:
        return
    fact = f"there is no setting {key[:100]}."
    similar = _similar_keys(key)
    if similar:
        fact += f" Did you mean {similar[0]}?"
    raise Error(fact, "context-md config")


def _similar_keys(key: str) -> list[str]:
    import difflib  # too slow to load for an idle hook

    in_a_section = [known for known in TABLE if known.endswith("." + key)]
    return in_a_section or difflib.get_close_matches(key[:100], TABLE, 1)


def check(key: str, value: Any) -> Any:
    """The value as its setting's type, or an Error. Text is converted, as the command line gives only text."""
    require_key(key)
    if value is None:
        return None
    converted = _convert(value, TABLE[key])
    if not _is_valid(converted, TABLE[key]):
        raise Error(f"{key} must be {expected(key)}, not {fastjson.dumps(value)[:60]}.")
    return converted


def expected(key: str) -> str:
    """The values that a setting takes, in words."""
    setting = TABLE[key]
    if setting.choices:
        return "one of " + ", ".join(setting.choices)
    if setting.kind in _NUMBERS:
        lowest, highest = setting.between
        return f"{_KIND_NAMES[setting.kind]} from {lowest:,} to {highest:,}"
    return _KIND_NAMES[setting.kind]


def _is_valid(value: Any, setting: Setting) -> bool:
    if setting.kind in _NUMBERS:
        lowest, highest = setting.between
        return type(value) in (int, setting.kind) and bool(lowest <= value <= highest)
    if type(value) is not setting.kind:
        return False
    if isinstance(value, list):
        return all(isinstance(item, str) for item in value)
    if isinstance(value, dict):
        return all(isinstance(item, str) for item in value.values())
    return not setting.choices or value in setting.choices


def _convert(value: Any, setting: Setting) -> Any:
    if isinstance(value, str):
        try:
            value = _from_text(value, setting)
        except ValueError:
            return None
    if setting.kind in _NUMBERS and isinstance(value, float) and value.is_integer():
        return int(value)
    return value


def _from_text(text: str, setting: Setting) -> Any:
    word = text.strip().lower()
    if setting.choices:
        return word
    if setting.kind is str:
        return text
    if setting.kind is bool:
        return switches.parse(word)
    if setting.kind in _NUMBERS:
        return _parse_number(word)
    if setting.kind is dict or word.startswith("["):
        return fastjson.loads(text)
    return [item.strip() for item in text.split(",") if item.strip()]


def _parse_number(word: str) -> float:
    """Read "200k", "1m", "25%" or "200,000", or raise ValueError."""
    multiplier = _MULTIPLIERS.get(word[-1:], 1)
    digits = word[:-1] if multiplier > 1 else word.rstrip("% ")
    # "2,5" has a decimal comma, and must not become 25.
    if any(len(group) != 3 for group in digits.split(",")[1:]):
        raise ValueError("a comma that does not separate thousands")
    return float(digits.replace(",", "")) * multiplier
