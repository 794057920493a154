"""The catalogue of named models and data sets: the package's, plugins' and the user's own."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Self

import yaml
from pydantic import Field, StringConstraints, TypeAdapter, ValidationError, model_validator

from ..base.config import Options, read_config, validate
from ..base.errors import InputError, suggest, too_new
from ..base.files import home, write_atomically
from ..components.component import Choice
from ..components.discovery import catalogue
from ..components.splits import Split

FORMAT = 1
PACKAGED = Path(__file__).parents[1] / "registry.yaml"

Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9]([\w.-]{0,98}[A-Za-z0-9])?$")]
Sha256 = Annotated[str, StringConstraints(pattern="^[0-9a-f]{64}$")]


class WeightsFile(Options):
    file: Path
    """Relative to the registry file."""
    sha256: Sha256


class ModelEntry(Options):
    summary: str
    backbone: Choice
    frontend: Choice
    feedback: Choice | None = None
    dynamics: Choice
    also: tuple[Choice, ...] = ()
    """Further feedback and dynamics that are stored, with their options."""
    labels: tuple[str, ...] = Field(min_length=2)
    data: Choice | None
    """``None`` for imported weights, whose corpus is not to be had."""
    noise: tuple[Choice, ...]
    snr: tuple[float, ...]
    speakers: dict[Split, tuple[str, ...]]
    weights: WeightsFile
    licence: str
    citation: str
    command: str

    def as_stored(self, choice: Choice) -> Choice:
        """A named feedback or dynamics, filled in with the options that it was stored with."""
        parts = self.feedback, self.dynamics, *self.also
        return choice.over(next((p for p in parts if p and p.name == choice.name), None))


class Download(Options):
    url: str
    checksum: str | None = Field(None, pattern="^(sha256:[0-9a-f]{64}|md5:[0-9a-f]{32})$")
    unpack: str | None = None
    """For an archive, the folder within it that becomes the data set."""
    split: Split | None = None
    credit: str | None = None


class Contents(Options):
    """Checks unpacked files, for hosts whose archives are not the same bytes each time."""

    pattern: str
    sha256: Sha256


class DataEntry(Options):
    summary: str
    licence: str
    citation: str
    folder: Path | None = None
    """For data that is installed with a package. Relative to the registry file."""
    files: dict[Name, Download] = Field(default_factory=dict)
    contents: Contents | None = None
    sound_counts: dict[str, int] = Field(default_factory=dict)
    """For each glob pattern, without a suffix, how many sounds match it in a complete copy."""
    line_counts: dict[str, int] = Field(default_factory=dict)
    """For each text file that lists sounds, its number of non-blank lines."""

    @model_validator(mode="after")
    def _is_checkable(self) -> Self:
        if bool(self.folder) == bool(self.files):
            raise ValueError("give either a folder or files")
        if not self.contents and not all(file.checksum for file in self.files.values()):
            raise ValueError("give each file a checksum, or give contents")
        return self


class RegistryFile(Options):
    format: int = Field(ge=1)
    models: dict[Name, ModelEntry] = Field(default_factory=dict)
    data: dict[Name, DataEntry] = Field(default_factory=dict)


@dataclass
class Registry:
    models: dict[str, ModelEntry] = field(default_factory=dict)
    data: dict[str, DataEntry] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)

    def add(self, path: Path) -> None:
        settings = read_config(path)
        if str(settings.get("format")).isdigit() and int(settings["format"]) > FORMAT:
            raise too_new(path)
        file = validate(RegistryFile, settings, f"{path}: ")
        if taken := file.models.keys() & self.models.keys() or file.data.keys() & self.data.keys():
            raise InputError(f"{path}: the name {min(taken)!r} is already taken. Rename it there.")
        for name, model in file.models.items():
            weights = model.weights.model_copy(update={"file": path.parent / model.weights.file})
            self.models[name] = model.model_copy(update={"weights": weights})
        for name, data in file.data.items():
            folder = data.folder and path.parent / data.folder
            self.data[name] = data.model_copy(update={"folder": folder})

    def namesake(self, name: str) -> str | None:
        """The model whose name differs at most in letter case."""
        return next((known for known in self.models if known.lower() == name.lower()), None)

    def data_entry(self, name: str) -> DataEntry:
        if name not in self.data:
            raise InputError(f"There is no data set {name!r}. {suggest(name, self.data)}")
        return self.data[name]


def read_registry() -> Registry:
    """Every entry. A broken file becomes a fault, and leaves the others usable."""
    registry = Registry()
    registry.add(PACKAGED)
    announced = [path for source in catalogue().sources for path in source.registries]
    for path in [*announced, *sorted(home().glob("models/*/registry.yaml"))]:
        try:
            registry.add(path)
        except InputError as error:
            registry.faults.append(str(error))
    return registry


def entry_in(folder: Path) -> ModelEntry | None:
    """The model that a folder holds, such as one that a sweep has trained."""
    if not os.path.isfile(folder / "registry.yaml"):  # noqa: PTH113 (a name may be too long)
        return None
    registry = Registry()
    registry.add(folder / "registry.yaml")
    return next(iter(registry.models.values())) if len(registry.models) == 1 else None


def model_folder(name: str) -> Path:
    return home() / "models" / name


def require_new_name(name: str) -> None:
    try:
        TypeAdapter(Name).validate_python(name)
    except ValidationError:
        raise InputError(
            f"--name {name!r}: use letters and digits, with '.', '-' or '_' between them."
        ) from None
    if (model_folder(name) / "registry.yaml").exists():
        raise InputError(
            f"--name {name} is taken. Choose another, or delete {model_folder(name)} first."
        )
    if read_registry().namesake(name) or name.lower() in catalogue().of_kind("backbone"):
        raise InputError(f"--name {name} is another model's, letter case aside. Choose another.")


def to_yaml(value: Any, dumper: type[yaml.SafeDumper] = yaml.SafeDumper) -> str:
    return yaml.dump(
        value,
        Dumper=dumper,
        sort_keys=False,
        allow_unicode=True,
        default_flow_style=None,
        width=100,
    )


def save_entry(name: str, entry: ModelEntry, folder: Path) -> None:
    content = {"format": FORMAT, "models": {name: entry.model_dump(mode="json")}}
    write_atomically(folder / "registry.yaml", to_yaml(content).encode())
