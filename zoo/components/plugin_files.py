"""Plugins that are a single Python file, given by ``--plugin``."""

import inspect
import re
import sys
import traceback
from collections.abc import Iterator, Set
from importlib import invalidate_caches
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

from ..base.errors import InputError
from ..base.files import as_path, digest, read_text
from .code_hashes import python_files
from .component import Component
from .discovery import Source, announced_by, catalogue
from .hooks import Plugin

MAX_FILE_BYTES = 10_000_000
OWN_PACKAGE = "zoo"


def load_plugin(file: str | Path) -> list[Plugin]:
    """Run a Python file, after which its components work by name. A second call reloads it.

    The class ``GainControl`` is named ``gain-control``, unless the file has a ``zoo_components``
    hook. It can import the modules that lie beside it.
    """
    if Path(file).suffix.lower() != ".py":
        raise InputError(f"--plugin {file}: give a .py file. An installed package needs no flag.")
    path = as_path(file).resolve()
    files = python_files(Source(str(path), [], [], path))
    if path in catalogue().files:
        forget(files)
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # last, so that its neighbours shadow no library
    require_own_neighbours(path, files - {path})
    module = run_as_module(path)
    try:
        plugins, registries = announced_by(module)
    except Exception as error:
        raise InputError(f"--plugin {file}: its hooks failed with {error!r}.") from error
    if not (plugins := plugins or list(components_in(module))) and not registries:
        raise InputError(
            f"--plugin {file} defines no component. It needs a subclass of zoo.Dynamics, "
            "zoo.Analysis or another interface."
        )
    catalogue().add(Source(str(path), plugins, registries, path))
    return plugins


def forget(files: Set[Path]) -> None:
    """So that a file that is loaded again gets the modules beside it as they now are."""
    names = {*map(str, files)}
    for name, module in list(sys.modules.items()):
        is_ours = name.partition(".")[0] in (OWN_PACKAGE, "__main__")
        if not is_ours and getattr(module, "__dict__", {}).get("__file__") in names:
            del sys.modules[name]


def require_own_neighbours(path: Path, files: Set[Path]) -> None:
    """Python has one module of each name, which may be that of another plugin file."""
    invalidate_caches()
    names = {file.relative_to(path.parent).parts[0].removesuffix(".py") for file in files}
    for name in sorted(names - sys.stdlib_module_names - {OWN_PACKAGE}):
        spec = find_spec(name)
        places = [*(spec.submodule_search_locations or [str(spec.origin)])] if spec else []
        for place in (Path(one).resolve() for one in places):
            if place.parent != path.parent and not place.parent.name.endswith("-packages"):
                raise InputError(
                    f"--plugin {path} imports {name}, but that name is taken by {place}. "
                    f"Rename the {name} that lies beside the plugin."
                )


def run_as_module(path: Path) -> ModuleType:
    """From the source itself: cached bytecode can miss a second edit within one second."""
    text = read_text(path, MAX_FILE_BYTES)
    module = ModuleType(f"zoo_file_{digest(str(path))[:12]}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    try:
        exec(compile(text, path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(path)]
        line = lines[-1] if lines else getattr(error, "lineno", "?")
        raise InputError(
            f"--plugin {path}, line {line}: {type(error).__name__}: {error}. Mend the file there."
        ) from error
    return module


def components_in(module: ModuleType) -> Iterator[Plugin]:
    for name, cls in inspect.getmembers(module, inspect.isclass):
        is_own = cls.__module__ == module.__name__ and name == cls.__name__ and name[0] != "_"
        is_base = inspect.isabstract(cls) and cls.__subclasses__()
        if is_own and not is_base and issubclass(cls, Component) and hasattr(cls, "kind"):
            summary = inspect.cleandoc(cls.__doc__ or "").partition("\n")[0]
            yield Plugin(cls.kind, hyphenated(name), f"{module.__name__}:{name}", summary)


def hyphenated(class_name: str) -> str:
    return re.sub("(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|_", "-", class_name).lower()
