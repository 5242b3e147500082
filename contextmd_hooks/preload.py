"""Starts a hook with the bytecode of its always-needed modules read from one file.

Finding, opening and checking some twenty `.pyc` files is a third of what an idle hook
adds to a bare interpreter. The pack is only a cache: each entry is checked against its
source, and anything missing or stale is imported in the usual way.
"""

import marshal
import sys

# The interpreter has loaded these already; importlib.machinery would cost what the pack saves.
_os = sys.modules["nt" if sys.platform == "win32" else "posix"]
_ModuleSpec = sys.modules["_frozen_importlib"].ModuleSpec
# Imported on first use rather than at the top of a hook, but needed on most idle runs.
_ALSO = ("core.locks", "core.settings")
_KEY = (sys.version, sys.prefix, __file__)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any


def _identity(path: str) -> "tuple[int, int]":
    info = _os.stat(path)
    return info.st_mtime_ns, info.st_size


class _Pack:
    """An import finder and loader over `{module: (source path, identity, bytecode)}`."""

    def __init__(self, path: str) -> None:
        self._path = path
        self.modules: dict[str, tuple[str, tuple[int, int], bytes]] = {}
        try:
            with open(path, "rb", buffering=0) as file:
                key, modules = marshal.loads(file.read())
            self.modules = modules if key == _KEY else {}
        except (OSError, ValueError, EOFError, TypeError):
            pass

    def find_spec(self, name: str, *_: object) -> "Any":
        if name not in self.modules:
            return None
        source, identity, code = self.modules[name]
        try:
            if _identity(source) != identity:
                self.modules = {}
                _os.unlink(self._path)
                return None
        except OSError:
            return None
        spec = _ModuleSpec(name, self, origin=source, loader_state=code)
        if source.endswith("__init__.py"):
            spec.submodule_search_locations = [source[: -len("/__init__.py")]]
        return spec

    def create_module(self, spec: object) -> None:
        return None

    def exec_module(self, module: "ModuleType") -> None:
        assert module.__spec__ is not None
        module.__file__ = module.__spec__.origin
        exec(marshal.loads(module.__spec__.loader_state), vars(module))

    def rebuild(self, already_loaded: "set[str]") -> None:
        from .core import files

        for name in _ALSO:
            __import__(f"{__package__}.{name}")
        modules = {}
        try:
            for name, module in list(sys.modules.items()):
                spec = module.__spec__
                if name not in already_loaded and spec and spec.name == name and str(spec.origin).endswith(".py"):
                    source = str(spec.origin)
                    identity = _identity(source)
                    code = compile(files.read_bytes(source) or b"", source, "exec", dont_inherit=True, optimize=2)
                    modules[name] = source, identity, marshal.dumps(code)
            files.write_atomic(self._path, marshal.dumps((_KEY, modules)), durable=False)
        except OSError:
            pass


def start(entry: str) -> None:
    """Call `main` in the module `entry`, such as `hooks.context_monitor`."""
    pack = _Pack(str(__spec__.cached).removesuffix(".pyc") + f".{entry}.pack")
    already_loaded = set(sys.modules)
    sys.meta_path.insert(0, pack)
    module = __import__(f"{__package__}.{entry}", fromlist=["main"])
    if not pack.modules:
        pack.rebuild(already_loaded)
    module.main()
