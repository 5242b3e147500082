"""Starts a hook with the bytecode of its always-needed modules read from one file.

Finding, opening and checking some twenty `.pyc` files is a third of what an idle hook
adds to a bare interpreter. The pack is only a cache: each entry is checked against its
source, and anything missing or stale is imported in the usual way.
"""

import marshal
import sys

# The interpreter has loaded these already. Importing os or importlib.machinery would cost what the pack saves.
_os = sys.modules["nt" if sys.platform == "win32" else "posix"]
_ModuleSpec = sys.modules["_frozen_importlib"].ModuleSpec

# These are packed even if a hook does not import them at its top, as most idle runs need them.
_ALWAYS_PACKED = ("core.locks", "core.settings")
# A pack is valid only for the interpreter and the copy of the plugin that wrote it.
_PACK_KEY = (sys.version, sys.prefix, __file__)

# Annotations are in quotes, because `from __future__ import annotations` would be an import that the pack cannot serve.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any

    # A source file's modification time and size.
    Stamp = tuple[int, int]
    # A module's source path, stamp and bytecode. marshal stores only plain tuples.
    Entry = tuple[str, Stamp, bytes]


def start(entry_point: str) -> None:
    """Call `main` in the module `entry_point`, such as `hooks.context_monitor`."""
    # The pack is kept beside this module's own bytecode.
    pack = _Pack(str(__spec__.cached).removesuffix(".pyc") + f".{entry_point}.pack")
    already_loaded = set(sys.modules)
    sys.meta_path.insert(0, pack)

    module = __import__(f"{__package__}.{entry_point}", fromlist=["main"])
    if not pack.entries:
        pack.rebuild(already_loaded)
    module.main()


class _Pack:
    """An import finder and loader for the modules in one pack file."""

    def __init__(self, path: str) -> None:
        self._path = path
        # By module name. Empty if the pack is missing, damaged or stale.
        self.entries = _read_entries(path)

    def find_spec(self, name: str, *_: object) -> "Any":
        if name not in self.entries:
            return None
        source, stamp, bytecode = self.entries[name]
        try:
            if _stamp(source) != stamp:
                self._discard()
                return None
        except OSError:
            return None

        spec = _ModuleSpec(name, self, origin=source, loader_state=bytecode)
        if source.endswith("__init__.py"):
            package_folder = source[: -len("/__init__.py")]
            spec.submodule_search_locations = [package_folder]
        return spec

    def create_module(self, spec: object) -> None:
        """None asks for an ordinary module."""

    def exec_module(self, module: "ModuleType") -> None:
        assert module.__spec__ is not None
        module.__file__ = module.__spec__.origin
        exec(marshal.loads(module.__spec__.loader_state), vars(module))

    def rebuild(self, already_loaded: "set[str]") -> None:
        """Pack every module that has been imported from source, other than those in `already_loaded`."""
        from .core import files  # at the top, it would be imported before the pack could serve it

        for name in _ALWAYS_PACKED:
            __import__(f"{__package__}.{name}")

        entries: dict[str, Entry] = {}
        try:
            for name, source in _loaded_sources().items():
                if name in already_loaded:
                    continue
                stamp = _stamp(source)
                code = compile(files.read_bytes(source) or b"", source, "exec", dont_inherit=True, optimize=2)
                entries[name] = (source, stamp, marshal.dumps(code))
            files.write_atomic(self._path, marshal.dumps((_PACK_KEY, entries)), durable=False)
        except OSError:
            pass  # the hook works without a pack

    def _discard(self) -> None:
        self.entries = {}
        _os.unlink(self._path)


def _read_entries(path: str) -> "dict[str, Entry]":
    try:
        with open(path, "rb", buffering=0) as file:
            key, entries = marshal.loads(file.read())
    except (OSError, ValueError, EOFError, TypeError):
        return {}
    return entries if key == _PACK_KEY else {}


def _stamp(path: str) -> "Stamp":
    info = _os.stat(path)
    return info.st_mtime_ns, info.st_size


def _loaded_sources() -> "dict[str, str]":
    """The `.py` file of each imported module that has one."""
    sources = {}
    for name, module in list(sys.modules.items()):
        spec = module.__spec__
        # A module that is listed under a second name, as posixpath is under os.path, is packed only once.
        if spec and spec.name == name and str(spec.origin).endswith(".py"):
            sources[name] = str(spec.origin)
    return sources
