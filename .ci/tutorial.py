"""Follows docs/tutorial.md in an empty folder. It installs a package in the active environment.

A `sh` block is run. A `text` block is what the commands before it must print, apart from figures
and spacing. Any other block is saved, under the name in its first line.
"""

import os
import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

PAGE = Path(__file__).parent.parent / "docs/tutorial.md"


def without_figures(line: str) -> str:
    return " ".join(re.sub(r"[+-]?\d[\d.,e-]*", "#", line).split())


def follow(page: str, folder: Path) -> None:
    environment, printed = os.environ | {"ZOO_HOME": str(folder / "home")}, ""
    for language, block in re.findall(r"(?ms)^```(\w+)\n(.*?)^```", page):
        if language == "sh":
            shell = ["bash", "-exc", block]
            printed = subprocess.check_output(shell, cwd=folder, env=environment, text=True)
            print(printed)
        elif language == "text":
            lines = {*map(without_figures, printed.splitlines()), ""}
            if missing := [one for one in block.splitlines() if without_figures(one) not in lines]:
                sys.exit("\n".join(["The tutorial shows lines that were not printed:", *missing]))
        else:
            (folder / block.partition("\n")[0].removeprefix("# ")).write_text(block, "utf-8")


with TemporaryDirectory() as empty:
    follow(PAGE.read_text(encoding="utf-8"), Path(empty))
