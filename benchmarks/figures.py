"""Printing a figure beside its target."""

import math
from collections.abc import Sequence


def show(measure: str, result: object, target: str = "") -> None:
    print(f"{measure:<72} {result}" + (f"   (target: {target})" if target else ""), flush=True)


def percentile(values: Sequence[float], share: float) -> float:
    return sorted(values)[math.ceil(share * len(values)) - 1]


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms"
