"""Names for a run's model and trials, from its record."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd


def model_name(record: Mapping[str, Any]) -> str:
    names = (record["experiment"][kind]["name"] for kind in ("backbone", "feedback", "dynamics"))
    return " + ".join(Path(name).name for name in names if name)


def corpus_name(record: Mapping[str, Any]) -> str:
    data = record["experiment"]["data"]
    return Path(data.get("path", data["name"])).name


def describe_trials(record: Mapping[str, Any], trials: pd.DataFrame) -> str:
    words, speakers = trials["item"].nunique(), trials["speaker"].nunique()
    return f"{corpus_name(record)}: {words} clips, {speakers} speaker{'s' * (speakers > 1)}"
