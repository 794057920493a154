"""The three splits: train for backbone and feedback, fit for dynamics and settings, and test."""

from collections.abc import Iterable
from hashlib import sha256
from typing import Literal, get_args

Split = Literal["train", "fit", "test"]
SPLITS: tuple[Split, ...] = get_args(Split)


def assign_splits(names: Iterable[str], fit_share: float, test_share: float) -> dict[str, Split]:
    """Split names in an arbitrary but repeatable order. Three or more fill every split."""
    order = sorted(set(names), key=lambda name: sha256(name.encode()).digest(), reverse=True)
    tests = max(1, round(test_share * len(order)))
    fits = max(1, round(fit_share * len(order)))
    return {
        name: "test" if rank < tests else "fit" if rank < tests + fits else "train"
        for rank, name in enumerate(order)
    }
