"""Figures, their targets, and the two forms of the report."""

import json
from dataclasses import asdict, dataclass, field
from statistics import median


@dataclass(frozen=True)
class Figure:
    """In a race with a peer, `target` is the least ratio of the medians. Otherwise it bounds the worst sample."""

    name: str
    unit: str
    target: float | None
    slipway: list[float]
    peer: list[float] = field(default_factory=list)
    is_race: bool = True

    @property
    def ratio(self) -> float | None:
        return median(self.peer) / median(self.slipway) if self.peer and self.is_race else None

    @property
    def met(self) -> bool | None:
        if self.target is None:
            return None
        return max(self.slipway) <= self.target if self.ratio is None else self.ratio >= self.target


def _spread(samples: list[float], unit: str) -> str:
    if not samples:
        return ""
    digits = 0 if unit in ("", "ms") else 2 if median(samples) < 5 else 1
    middle = f"{median(samples):.{digits}f} {unit}".strip()
    return middle if len(samples) == 1 else f"{middle} ({min(samples):.{digits}f}-{max(samples):.{digits}f})"


def _target(figure: Figure) -> str:
    if figure.target is None:
        return ""
    return f"at least {figure.target:g}x" if figure.ratio else f"at most {figure.target:g} {figure.unit}".strip()


def _row(figure: Figure) -> list[str]:
    return [
        figure.name,
        _spread(figure.slipway, figure.unit),
        _spread(figure.peer, figure.unit),
        "" if figure.ratio is None else f"{figure.ratio:.2f}x",
        _target(figure),
        {None: "", True: "met", False: "missed"}[figure.met],
    ]


def as_table(setting: dict[str, str], figures: list[Figure]) -> str:
    """Markdown, aligned so that it also reads well in a terminal."""
    rows = [["Median (min-max)", "Slipway", "Peer", "Ratio", "Target", "Result"], *map(_row, figures)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    table = ["| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in rows]
    return "\n".join([*(f"- {name}: {value}" for name, value in setting.items()), "", *table])


def as_json(setting: dict[str, str], figures: list[Figure]) -> str:
    entries = [{**asdict(figure), "ratio": figure.ratio, "met": figure.met} for figure in figures]
    return json.dumps({"setting": setting, "figures": entries}, indent=2) + "\n"
