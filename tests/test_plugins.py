import ast
import re
from pathlib import Path

import pytest

import zoo

ROOT = Path(__file__).parent.parent
SOURCE = """
import zoo

@zoo.hookimpl
def zoo_components():
    return [zoo.Plugin("dynamics", {name!r}, __name__ + ":Contrary", "The least likely word")]

class Contrary(zoo.Dynamics):
    needs = frozenset(["staged"])

    def unroll(self, network, sounds, parameters, steps):
        yield zoo.Step(-network.backbone(sounds.features))
"""


def test_an_installed_plugin_runs_beside_a_broken_one(install, cli):
    install("good", SOURCE.format(name="contrary"))
    install("bad", "raise RuntimeError('no licence server')")
    assert zoo.run(dynamics="contrary", snr=3, limit=10).trials["correct"].sum() == 0
    assert "bad failed to load: RuntimeError('no licence server')" in cli("list").stderr
    assert "no licence server" in cli("run", "--dynamics", "other", status=2).stderr


@pytest.mark.parametrize(
    ("source", "cause"),
    [(None, "No module named 'bad'"), ("raise SystemExit('no key')", "no key")],
    ids=["stale", "exits"],
)
def test_an_entry_point_that_cannot_load_is_a_listed_fault(install, cli, source, cause):
    install("bad", source)
    listed = cli("list")
    assert "predify" in listed.stdout
    assert cause in listed.stderr
    assert cause in cli("info", "contrary", status=2).stderr


def test_a_name_claimed_twice_is_refused(install, cli):
    install("rival", SOURCE.format(name="predify"))
    assert "claimed by rival and auditory-zoo" in cli("list").stderr
    assert zoo.create("dynamics", "precision").name == "precision"
    with pytest.raises(zoo.InputError, match="claimed by rival and auditory-zoo"):
        zoo.create("dynamics", "predify")


def imports(folder):
    for path in folder.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module


def test_plugins_use_only_the_public_api_and_the_core_imports_none():
    used = {name for name in imports(ROOT / "plugins") if name.startswith("zoo")}
    assert used == {"zoo", "zoo_dem", "zoo_birdsong"}
    assert not [name for name in imports(ROOT / "zoo") if name.startswith("zoo")]
    assert all(getattr(zoo, name) is not None for name in zoo.__all__)


def test_each_layer_imports_only_those_that_the_docs_put_below_it():
    page = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
    layers = re.findall(r"(?m)^\| `zoo/(\w+)", page)
    packages = {path.parent.name for path in ROOT.glob("zoo/*/__init__.py")}
    assert {*layers} == packages | {path.stem for path in ROOT.glob("zoo/[!_]*.py")}
    for path in (ROOT / "zoo").rglob("*.py"):
        place = path.relative_to(ROOT / "zoo").with_suffix("").parts
        # What is imported only for type checking is under a top-level "if".
        tops = [top for top in ast.parse(path.read_bytes()).body if not isinstance(top, ast.If)]
        for node in (node for top in tops for node in ast.walk(top)):
            if isinstance(node, ast.ImportFrom) and node.level == len(place) and place[0] in layers:
                below = layers[: layers.index(place[0])]
                assert node.module.partition(".")[0] in below, path
