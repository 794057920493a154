import doctest
import re
import runpy
import shlex
from pathlib import Path

import numpy as np
import pytest

import zoo
from helpers import write_sound
from zoo.cli import main
from zoo.cli.options import gather

ROOT = Path(__file__).parent.parent
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]


def python_in(page):
    return re.findall(r"(?ms)^```python\n(.*?)^```", page.read_text(encoding="utf-8"))


@pytest.mark.parametrize("page", [*filter(python_in, PAGES)], ids=lambda page: page.name)
def test_python_examples_run(page):
    Path("example.py").write_text("\n".join(python_in(page)), encoding="utf-8")
    runpy.run_path("example.py")


def commands_in(page):
    """Each with whether it is long. The tutorial is followed in full by .ci/tutorial.py."""
    return [
        (shlex.split(line, comments=True), bool(re.search("#.*(minutes|hours|download)", block)))
        for block in re.findall(r"(?ms)^```sh\n(.*?)^```", page.read_text(encoding="utf-8"))
        for line in re.findall(r"(?m)^zoo (.*)", block)
        if page.stem not in ("tutorial", "leaderboard")
    ]


@pytest.fixture
def a_users_files(tones):
    clips = zoo.find_sounds(Path(tones).rename("recordings"))
    Path("recordings.csv").write_text(
        "\n".join(["path,label", *(f"{c},{c.parent.name}" for c in clips)])
    )
    for number, clip in enumerate(clips):
        write_sound(f"sounds/{number:02}.wav", zoo.read_audio(clip)[0])
    np.savetxt("voxels.csv", np.random.default_rng(0).normal(size=(len(clips), 5)), delimiter=",")


@pytest.mark.parametrize("page", [*filter(commands_in, PAGES)], ids=lambda page: page.name)
def test_commands_run(page, a_users_files, cli, request):
    """On ten clips, or two batches. Of the long ones, only the settings are checked."""
    text = page.read_text(encoding="utf-8")
    for name, content in re.findall(r"(?ms)^```yaml\n# (\S+)\n(.*?)^```", text):
        Path(name).write_text(content)
    for (job, *words), is_long in commands_in(page):
        flags = main.commands[job].make_context(job, [*words]).params
        if not is_long:
            if "speech-commands-mini" in words or job == "sweep":
                request.getfixturevalue("material")
            if any(word.startswith("backbone.batches=") for word in words):
                words += ["--set", "backbone.batches=2", "--set", "dynamics.batches=2"]
            assert cli(job, *words, *["--limit", 10] * (job == "run")).stdout
        elif job in ("run", "train"):
            gather(job, {name: flags[name] for name in flags.keys() - {"name", "out"}})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", page.read_text(encoding="utf-8"))
    for target, heading in links:
        linked = page.parent / (target or page.name)
        assert linked.exists()
        if heading:
            titles = re.findall(r"(?m)^#+ (.*)", linked.read_text(encoding="utf-8").lower())
            assert heading in [re.sub(r"[^\w -]", "", one).replace(" ", "-") for one in titles]


@pytest.mark.parametrize("name", ["run", "create", "check_plugin"])
def test_docstring_examples(name):
    (examples,) = doctest.DocTestFinder().find(getattr(zoo, name))
    outcome = doctest.DocTestRunner().run(examples)
    assert outcome.attempted > 0
    assert outcome.failed == 0
