"""Copies a model made by ``zoo train`` into the package, over an entry that is already there.

    python scripts/package_model.py my-kell kell

The entry keeps its summary, licence and citation. Packaged weights must stay under 20 MB in all.
"""

import re
import shutil
import sys
import textwrap

import yaml

from zoo.store.registry import PACKAGED, model_folder, to_yaml

KEPT = ("summary", "licence", "citation")


def package(trained: str, name: str) -> None:
    folder = model_folder(trained)
    entry = yaml.safe_load((folder / "registry.yaml").read_text(encoding="utf-8"))["models"][
        trained
    ]
    text = PACKAGED.read_text(encoding="utf-8")
    models = yaml.safe_load(text)["models"]
    fields = entry | {field: models[name][field] for field in KEPT}
    packaged = f"assets/{name}.safetensors"
    shutil.copyfile(folder / entry["weights"]["file"], PACKAGED.parent / packaged)
    fields["weights"]["file"] = packaged
    models[name] = fields
    for model in models.values():  # equal lists become YAML aliases, and are parsed once
        same = (one for one in models.values() if one["speakers"] == model["speakers"])
        model["speakers"] = next(same)["speakers"]
    block = textwrap.indent(to_yaml(models), "  ")
    text = re.sub(r"(?ms)^models:.*?^(?=data:)", lambda _: f"models:\n{block}\n", text, count=1)
    PACKAGED.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    package(*sys.argv[1:])
