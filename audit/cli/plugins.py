"""Importing the modules that `--plugin` names.

A plugin's folder never joins `sys.path`, and its modules do not stay in `sys.modules`. So no file there can stand in
for a library, not even an optional one that is not installed. And Dask, which cannot import them either, sends their
functions to its workers by value.
"""

import ast
import inspect
import sys
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

from audit.cli.terminal import say
from audit.errors import InputError, describe_error


def import_plugins(names: Iterable[str]) -> list[ModuleType]:
    """Import each plugin, by its module's name or its file's path. One that is given twice counts once."""
    by_file: dict[Path | ModuleType, ModuleType] = {}
    for name in names:
        module = _import_file(name) if name.endswith(".py") else _import_name(name)
        by_file.setdefault(_file_of(module.__spec__) or module, module)
    return list(by_file.values())


def _import_file(given: str) -> ModuleType:
    path = Path(given).expanduser().resolve()
    if not path.is_file():
        raise InputError(f"--plugin: there is no file '{given}'.")
    name = path.stem.replace(".", "-")
    if installed := _find_installed(name):
        if _file_of(installed) == path:
            return _run_import(given, lambda: import_module(name))
        name = f"{name}-plugin"  # leaves the installed module its name
    spec = spec_from_file_location(name, path, loader=SourceFileLoader(name, str(path)))
    assert spec  # since it was given a loader
    return _run_import(given, lambda: _folder(path.parent).load(spec, name))


def _import_name(name: str) -> ModuleType:
    if not all(part.replace("-", "_").isidentifier() for part in name.split(".")):
        raise InputError(f"--plugin takes the name of a module or the path of a .py file, and not '{name}'.")
    package, here = _top_level(name), Path.cwd()
    installed, local = _find_installed(package), PathFinder.find_spec(package, [str(here)])
    if local and not installed:
        return _run_import(name, lambda: _folder(here).load(local, name))
    if (local_file := _file_of(local)) and local_file != _file_of(installed):
        raise InputError(
            f"--plugin: '{package}' is both an installed module and in the working folder. Rename yours, or give "
            f"the plugin's path, as in --plugin {name.replace('.', '/')}.py."
        )
    return _run_import(name, lambda: import_module(name))


def _run_import(plugin: str, load: Callable[[], ModuleType]) -> ModuleType:
    """Run a plugin's code, and word whatever goes wrong in it as bad input."""
    try:
        return load()
    except SystemExit as error:  # its status would pass for the audit's
        raise InputError(
            f"The plugin '{plugin}' exits while it is imported. Put its script under: if __name__ == '__main__'."
        ) from error
    except Exception as error:
        is_missing = isinstance(error, ModuleNotFoundError) and f"{plugin}.".startswith(f"{error.name}.")
        if is_missing and not plugin.endswith(".py"):
            raise InputError(
                f"--plugin: there is no module '{plugin}', installed or in the working folder. "
                "Install it, or give the path of its .py file."
            ) from None
        raise InputError(f"The plugin '{plugin}' raised {describe_error(error)}.") from error


class _PluginFolder:
    """An import finder that shows a folder's files to the plugins in it, and to no other code."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._roots: dict[str, Path] = {}  # the file or package folder of each top-level module found here
        self._modules: dict[str, ModuleType] = {}

    def load(self, top_level: ModuleSpec, name: str) -> ModuleType:
        """Import `name`, which is the module `top_level` or lies within it."""
        self._remember(top_level)
        sys.modules.update(self._modules)  # so that plugins which import one another share their rules
        try:
            if top_level.name not in sys.modules:
                sys.modules[top_level.name] = module = module_from_spec(top_level)
                assert top_level.loader  # a namespace package has just been given one
                top_level.loader.exec_module(module)
            return import_module(name)
        finally:
            ours = [loaded for loaded in sys.modules if _top_level(loaded) in self._roots]
            earlier, self._modules = self._modules, {loaded: sys.modules.pop(loaded) for loaded in ours}
            for loaded in sorted(self._modules.keys() - earlier.keys()):
                self._warn_of_hidden_files(self._modules[loaded])

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        """Find a top-level module that is not installed, if a plugin's own code is importing it."""
        importer = _importing_file()
        if path is not None or not any(importer.is_relative_to(root) for root in self._roots.values()):
            return None
        if spec := PathFinder.find_spec(name, [str(self._path)]):
            self._remember(spec)
        return spec

    def _remember(self, spec: ModuleSpec) -> None:
        is_package = spec.submodule_search_locations is not None
        self._roots[spec.name] = self._path / spec.name if is_package else Path(str(spec.origin))

    def _warn_of_hidden_files(self, module: ModuleType) -> None:
        """Say where a module's import got an installed module, though a file here has that name."""
        file = _file_of(getattr(module, "__spec__", None))
        for name in sorted(_imported_names(file)) if file else ():
            local_file = _file_of(PathFinder.find_spec(name, [str(self._path)]))
            installed = _find_installed(name)
            if file and local_file and installed and local_file not in (file, _file_of(installed)):
                hidden = f"{file.name} imports the installed '{name}', and not {local_file}. Rename that to use it."
                say(hidden, "warn", to_stderr=True)


@cache
def _folder(path: Path) -> _PluginFolder:
    folder = _PluginFolder(path)
    sys.meta_path.append(folder)  # last, so that whatever is installed comes first
    return folder


def _importing_file() -> Path:
    """Return the file whose `import` is being served."""
    frame = inspect.currentframe()
    while frame and _is_import_machinery(frame.f_globals.get("__name__", "")):
        frame = frame.f_back
    return Path(frame.f_code.co_filename if frame else "")


def _is_import_machinery(module: str) -> bool:
    return module == __name__ or _top_level(module) in ("importlib", "_frozen_importlib")


def _imported_names(file: Path) -> set[str]:
    """List the top-level modules that a source file imports."""
    try:
        tree = ast.parse(file.read_bytes())
    except (SyntaxError, ValueError):  # compiled, or broken in a way that its import reports
        return set()
    names = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            names.append(node.module)
    return set(map(_top_level, names))


def _find_installed(name: str) -> ModuleSpec | None:
    try:
        return find_spec(name)
    except ValueError:  # already imported, but not from a file
        return ModuleSpec(name, None)


def _file_of(spec: ModuleSpec | None) -> Path | None:
    return Path(spec.origin).resolve() if spec and spec.origin and spec.has_location else None


def _top_level(name: str) -> str:
    return name.partition(".")[0]
