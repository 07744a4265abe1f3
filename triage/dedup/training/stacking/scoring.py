"""Counts how well a backlog is stacked. docs/stacking.md defines the figures."""

from collections import Counter
from collections.abc import Mapping, Sequence

from triage.dedup.stacking.types import Group, Stack

Families = Mapping[str, str]
"""The bug of each judged report."""


def count(stacks: Sequence[Stack], families: Families) -> Counter[str]:
    """Plays a reviewer who never errs, and who decides the commonest bug of each stack in turn."""
    bugs, leading, waiting = set(families.values()), set(), set(families)
    counts = Counter(judged=len(families), bugs=len(bugs))
    for stack in stacks:
        members = [name for name in stack.reports if name in families]
        if members:
            bug, size = commonest(members, families)
            leading.add(bug)
            counts.update(right=size - 1, wrong=len(members) - size)
            fits = [[stack.fit[n] for n in members if (families[n] == bug) == side] for side in (True, False)]
            counts.update(
                orders=len(fits[0]) * len(fits[1]), ordered=sum(a > b for a in fits[0] for b in fits[1])
            )
        if undecided := [name for name in members if name in waiting]:
            bug = commonest(undecided, families)[0]
            waiting -= {name for name in undecided + stack.nearby if families.get(name) == bug}
            counts["screens"] += 1
    counts.update(screens=len(waiting), hidden=len(bugs - leading))
    return counts


def commonest(names: Sequence[str], families: Families) -> tuple[str, int]:
    return Counter(families[name] for name in names).most_common(1)[0]


def verdicts(families: Families) -> list[Group]:
    """A decided group for each bug of these reports."""
    decided: dict[str, list[str]] = {}
    for name, bug in families.items():
        decided.setdefault(bug, []).append(name)
    return [Group(f"decided {bug}", tuple(names), decided=True) for bug, names in decided.items()]


def count_repeats(stacks: Sequence[Stack], decided: Sequence[Group], families: Families) -> Counter[str]:
    """Where the waiting reports of decided bugs went."""
    group_of = {families[group.reports[0]]: group.id for group in decided}
    counts: Counter[str] = Counter()
    for stack in stacks:
        for name in stack.reports:
            if name in families:
                home = group_of.get(families[name])
                counts.update(
                    repeats=int(home is not None),
                    placed=int(stack.decided is not None),
                    home=int(home is not None and home == stack.decided),
                    named=int(home != stack.decided and home in dict(stack.similar)),
                )
    return counts


def figures(counts: Counter[str]) -> dict[str, float]:
    """Those that these counts have the means for."""
    shares = {
        "coverage": (counts["right"], counts["judged"] - counts["bugs"]),
        "precision": (counts["right"], counts["right"] + counts["wrong"]),
        "hidden": (counts["hidden"], counts["bugs"]),
        "screens": (counts["screens"], counts["bugs"]),
        "wrong_last": (counts["ordered"], counts["orders"]),
        "gathered": (counts["home"], counts["repeats"]),
        "gathered_or_similar": (counts["home"] + counts["named"], counts["repeats"]),
        "gathered_rightly": (counts["home"], counts["placed"]),
    }
    return {name: round(part / whole, 4) for name, (part, whole) in shares.items() if whole}
