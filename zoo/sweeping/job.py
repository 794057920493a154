"""Plans a sweep, and has the work done."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from ..base.config import as_list, read_config
from ..base.errors import InputError
from ..base.files import as_path
from ..base.progress import say
from ..base.tables import TEXT_COLUMNS
from ..components.discovery import catalogue
from ..components.plugin_files import load_plugin
from ..resuming.content_keys import Keys
from . import slurm as cluster
from .folder import SweepFolder, Task
from .grid import cells_of
from .local import run_locally
from .outcome import standing, write_tables
from .plan import Keyed, keyed, waves
from .spec import Spec
from .worker import Orders


@dataclass(frozen=True)
class Swept:
    folder: Path
    cells: pd.DataFrame = field(repr=False)
    """What ``cells.csv`` holds: each cell's key, settings, any model, status and error."""
    to_train: int
    """How many models were left to train when the call began."""
    to_run: int

    @property
    def failed(self) -> pd.DataFrame:
        return self.cells[self.cells["status"] == "failed"]

    def table(self, analysis: str = "accuracy") -> pd.DataFrame:
        """An analysis's rows from every finished cell."""
        path = self.folder / "tables" / f"{analysis}.csv"
        if not path.is_file():
            raise InputError(f"No finished cell of {self.folder} has the analysis {analysis!r}.")
        text = dict.fromkeys(("cell", "predicted", *TEXT_COLUMNS), str)
        return pd.read_csv(path, dtype=text, keep_default_na=False, na_values="")

    def __str__(self) -> str:
        counts = self.cells["status"].value_counts(sort=False)
        states = ", ".join(f"{count:,} {status}" for status, count in sorted(counts.items()))
        return f"{len(self.cells):,} cell{'s' * (len(self.cells) > 1)} in {self.folder}: {states}."


def sweep(
    spec: str | Path | Mapping[str, Any],
    *,
    out: str | Path | None = None,
    jobs: int | None = None,
    slurm: bool = False,
    dry_run: bool = False,
    plugin: str | Path | Iterable[str | Path] = (),
) -> Swept:
    """Run every cell of a grid that is not yet in ``out``. One that fails raises nothing.

    Parameters
    ----------
    spec
        A sweep file, or a mapping of what it would hold.
    out
        A new folder, or that of an earlier sweep. By default ``runs/`` and the file's name.
    jobs
        Local processes. By default one for each GPU, or else for each core.
    slurm
        Submit job arrays, and wait for them.
    dry_run
        Only say what is left to do.
    plugin
        Python files of your own components.
    """
    for file in as_list(plugin):
        load_plugin(file)
    if jobs is not None and (slurm or jobs < 1):
        raise InputError("--jobs counts local processes, 1 or more. On Slurm, set slurm.max_jobs.")
    if isinstance(spec, Mapping):
        name, content, source = "sweep", spec, ""
    else:
        name, content, source = Path(spec).stem, read_config(as_path(spec)), f"{spec}: "
    folder = SweepFolder(as_path(out or Path("runs", name)))
    folder.require_own()
    settings = Spec.parse(content, source)
    if slurm and not dry_run:
        cluster.require_submitit()
    keys = Keys(for_new_processes=True)
    try:
        planned = keyed(cells_of(settings), keys)
    except InputError as error:
        raise InputError(f"{source}{error}") from None

    if repeats := len(planned) - len({one.key for one in planned}):
        say(f"{repeats} of the cells repeat the settings of others, and share their results.")
    left = waves(planned, folder)
    to_train, to_run = (sum(len(w) for w in left if w[0].job == job) for job in ("train", "run"))
    if dry_run:
        return Swept(folder.path, standing(planned, folder, tried=False), to_train, to_run)
    folder.list_cells([(one.key, one.cell.axes) for one in planned])
    if left:
        training = f"{to_train:,} to train and " * bool(to_train)
        say(f"{training}{to_run:,} to run in {folder.path}. The same command resumes it.")
        folder.log("").parent.mkdir(exist_ok=True)
        files, place = [*map(str, catalogue().files)], str(folder.path.resolve())
        orders = Orders(place, settings.threads, settings.reports, files, keys.code_by_owner)
        if slurm:
            run_on_slurm(planned, left, orders, settings)
        else:
            run_locally(left, orders, jobs)
    cells = standing(planned, folder, tried=True)
    write_tables(planned, cells, folder)
    return Swept(folder.path, cells, to_train, to_run)


def run_on_slurm(
    planned: Sequence[Keyed], left: Sequence[Sequence[Task]], orders: Orders, settings: Spec
) -> None:
    folder = SweepFolder(Path(orders.folder))
    cluster.wait(folder, left)  # for those of an earlier call, which may do it all
    if left := waves(planned, folder):
        for task in (task for wave in left for task in wave):
            folder.failure(task.key).unlink(missing_ok=True)
        cluster.submit(left, orders, settings.slurm)
        cluster.wait(folder, left)
