"""A sweep of 10,000 cells that is new, and then complete."""

import os
import shutil
from pathlib import Path

import pytest
import yaml

import zoo
from workloads import command

pytestmark = [pytest.mark.only_on("cpu"), pytest.mark.usefixtures("elsewhere")]

SHARES = [number / 200 for number in range(100)]
FIXED = {"noise": "pink,scene", "limit": 10, "reports": False}
GRIDS = {
    "options": {"grid": {"dynamics.error": SHARES, "dynamics.feedback": SHARES}},
    "seeds": {"grid": {"backbone": ["kell", "birdsong"], "seed": [*range(5000)]}},
    "training": {"grid": {"train.seed": [*range(100)], "backbone.dropout": SHARES}},
}


@pytest.mark.parametrize("grid", GRIDS)
def test_planning(race, grid):
    Path("big.yaml").write_text(yaml.safe_dump(FIXED | GRIDS[grid]))
    ways = {
        "Python": lambda: zoo.sweep("big.yaml", dry_run=True),
        "command": lambda: command("sweep", "big.yaml", "--dry-run"),
    }
    planned, shown = race(f"sweep: planning 10,000 cells over {grid}", ways, rounds=1)
    assert len(planned.cells) == 10_000
    assert "10,000 cells" in shown


def test_finding_it_complete(race):
    """One real cell's files, with 50 rows of accuracy, stand in for those of every cell."""
    Path("big.yaml").write_text(yaml.safe_dump(FIXED | GRIDS["options"]))
    zoo.run(noise="pink,scene", limit=10).save("one", report=False)
    cells = zoo.sweep("big.yaml", dry_run=True).cells["cell"]
    Path("runs/big").mkdir(parents=True)
    Path("runs/big/sweep.json").touch()
    for cell in cells:
        shutil.copytree("one", f"runs/big/cells/{cell}", copy_function=os.link)
    ways = {"command": lambda: command("sweep", "big.yaml")}
    (shown,) = race("sweep: finding 10,000 cells complete", ways, rounds=1)
    assert "10,000 done" in shown
