"""The sweep file: fixed settings, a grid and cases over them, and where the work runs."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Self

from pydantic import Field, StringConstraints

from ..base.config import Listed, Options, validate
from ..base.errors import InputError

# They end up in a batch script, where a line break would start a command.
SlurmWord = Annotated[str, StringConstraints(pattern=r"^[\w.,:&|*\[\]()=+@/-]+$")]


class Slurm(Options):
    partition: SlurmWord | None = None
    time_min: int = Field(240, ge=2)
    memory_gb: float = Field(8, ge=0.1)
    gpus: int = Field(0, ge=0, le=1)
    gres: SlurmWord | None = None
    account: SlurmWord | None = None
    qos: SlurmWord | None = None
    constraint: SlurmWord | None = None
    max_jobs: int = Field(100, ge=1, le=1000)
    """In each array. Slurm's default MaxArraySize allows 1001."""
    max_requeues: int = Field(10, ge=0)


class Spec(Options):
    grid: dict[str, Annotated[Listed[Any], Field(min_length=1)]] = Field(default_factory=dict)
    cases: Listed[dict[str, Any]] = Field(({},), min_length=1)
    threads: int = Field(1, ge=1, le=1024)
    """For each cell, wherever it runs. Their number changes how sums are rounded."""
    reports: bool = True
    slurm: Slurm = Slurm()
    fixed: dict[str, Any] = Field(default_factory=dict)

    @classmethod
    def parse(cls, content: Mapping[str, Any], source: str) -> Self:
        """Whatever is not one of the sweep's own fields is a setting that all cells have."""
        own = {name: content[name] for name in cls.model_fields.keys() - {"fixed"} & {*content}}
        fixed = {name: value for name, value in content.items() if name not in own}
        own = {name: value for name, value in own.items() if value is not None}
        for name in ("grid", "slurm"):
            if not isinstance(own.get(name, {}), Mapping):
                raise InputError(f"{source}{name} must hold indented lines of 'name: value'.")
        if not content:
            raise InputError(f"{source}the sweep is empty. See zoo sweep --help.")
        if not isinstance(own.get("cases", []), list | tuple):
            raise InputError(f"{source}cases must be a list. Start each case with '- '.")
        own["grid"] = dict(flattened(own.get("grid", {})))
        own["slurm"] = validate(Slurm, own.get("slurm", {}), f"{source}slurm.")
        return validate(cls, own | {"fixed": fixed}, source)


def flattened(grid: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """``dynamics: {error: [0, 1]}`` is ``dynamics.error: [0, 1]``."""
    for key, values in grid.items():
        name = prefix.removesuffix(".") if prefix and key == "name" else f"{prefix}{key}"
        if isinstance(values, Mapping):
            yield from flattened(values, f"{name}.")
        else:
            yield name, values
