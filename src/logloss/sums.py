"""Additive sums by key: all that ever comes back from an engine."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from logloss.ranges import start_of_range

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]


@dataclass(frozen=True)
class Sums:
    """One row for each combination of keys. Rows can be added together in any order."""

    keys: Mapping[str, Sequence[Any]]
    values: Mapping[str, Floats]

    @classmethod
    def from_rows(cls, keys: Sequence[str], names: Sequence[str], rows: Sequence[Sequence[Any]]) -> "Sums":
        """From rows of keys and then sums. The sum of nothing, NULL in SQL, is 0."""
        columns = list(zip(*rows, strict=True)) or [()] * (len(keys) + len(names))
        arrays = [_floats(column) for column in columns[len(keys) :]]
        return cls(dict(zip(keys, columns, strict=False)), dict(zip(names, arrays, strict=True)))

    def __len__(self) -> int:
        return len(next(iter(self.values.values())))

    def __getitem__(self, name: str) -> Floats:
        return self.values[name]

    def __contains__(self, name: str) -> bool:
        return name in self.values

    def key_rows(self, keys: Sequence[str]) -> list[tuple[Any, ...]]:
        return list(zip(*(self.keys[key] for key in keys), strict=True)) if keys else [()] * len(self)

    def grouping(self, keys: Sequence[str]) -> tuple[list[tuple[Any, ...]], Indices]:
        """The distinct combinations of these keys in order, blanks last, and each row's place among them."""
        if not keys:
            return [()], np.zeros(len(self), np.intp)
        places = np.zeros(len(self), np.intp)
        for key in keys:
            ranks, size = _ranks(self.keys[key])
            places = dense_ranks(places * size + ranks)
        firsts = np.zeros(places.max(initial=-1) + 1, np.intp)
        firsts[places[::-1]] = np.arange(len(places))[::-1]
        columns = ([self.keys[key][row] for row in firsts.tolist()] for key in keys)
        return list(zip(*columns, strict=True)), places

    def regroup(self, keys: Sequence[str] = ()) -> "Sums":
        """Add up the rows that share these keys. Without keys the result is one row, the total."""
        distinct, places = self.grouping(keys)
        return Sums(
            {key: [row[index] for row in distinct] for index, key in enumerate(keys)},
            {name: add_by(places, array, len(distinct)) for name, array in self.values.items()},
        )

    def take(self, rows: NDArray[Any]) -> "Sums":
        """The rows that a mask or a list of positions selects."""
        places = np.arange(len(self))[rows]
        listed = places.tolist()
        keys = {key: [column[place] for place in listed] for key, column in self.keys.items()}
        return Sums(keys, {name: array[places] for name, array in self.values.items()})

    def aligned(self, other: "Sums") -> "Sums":
        """These sums in the order of another's rows, with zeros where a key is absent here."""
        keys = list(self.keys)
        place = {row: index for index, row in enumerate(self.key_rows(keys))}
        places = np.array([place.get(row, -1) for row in other.key_rows(keys)], np.intp)
        return Sums(other.keys, {name: np.append(array, 0.0)[places] for name, array in self.values.items()})


def add_by(places: Indices, values: Floats, size: int) -> Floats:
    """The sum of the values at each place."""
    return np.bincount(places, values, size).astype(np.float64, copy=False)


def dense_ranks(values: NDArray[Any]) -> Indices:
    """Each value's place among the distinct ones, in order. Whole numbers that lie close together need no sorting."""
    if len(values) and values.dtype.kind == "i" and np.ptp(values) < 4 * len(values):
        offsets = values - values.min()
        is_taken = np.zeros(offsets.max() + 1, np.bool_)
        is_taken[offsets] = True
        return np.asarray(np.cumsum(is_taken)[offsets] - 1)
    return np.unique(values, return_inverse=True)[1]


def product_name(one: str, other: str) -> str:
    """The name of the sum, over independent units, of two of a unit's totals multiplied."""
    return "_x_".join(sorted((one, other)))


def _floats(column: Sequence[Any]) -> Floats:
    values = np.array(column, np.float64)
    return np.array([cell or 0 for cell in column], np.float64) if np.isnan(values).any() else values


def _ranks(column: Sequence[Any]) -> tuple[Indices, int]:
    """Each value's place among the distinct ones in order, and how many those are."""
    rank = {value: place for place, value in enumerate(sorted(set(column), key=_sort_place))}
    return np.fromiter(map(rank.__getitem__, column), np.intp, len(column)), len(rank)


def _sort_place(value: Any) -> tuple[Any, ...]:
    if isinstance(value, str):  # in a text file, segment 9 still comes before segment 10
        if (start := start_of_range(value)) is not None:
            return (0, start, value)
        return (0, int(value), value) if value.isdecimal() and len(value) < 30 else (1, value)
    return (2,) if value is None else (0, value)
