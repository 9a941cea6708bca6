"""A query as a chain of small named steps, each of which reads the one before."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

T = TypeVar("T")
_COMMENT = re.compile(r"/\* [a-z ]+ \*/")
_WORD = re.compile(r"[a-z_][a-z0-9_]*")


@dataclass(frozen=True)
class _Step:
    name: str
    carried: tuple[str, ...]  # columns passed on unchanged
    defined: Mapping[str, str]
    where: str | None = None
    grouped: bool = False  # by the carried columns
    ending: str = ""
    join: str = ""
    holding: str = ""  # a dialect's word for keeping the step's rows
    rejoined: str = ""  # FROM and WHERE of further rows, which have all its columns already


@dataclass(frozen=True)
class Query:
    """Steps may define more than is needed: only what the final columns use is written out."""

    relation: str
    steps: tuple[_Step, ...] = ()

    @property
    def columns(self) -> tuple[str, ...]:
        return (*self.steps[-1].carried, *self.steps[-1].defined) if self.steps else ()

    def first_alike(self, names: Sequence[str]) -> dict[str, str]:
        """For each of these columns, the first among them that the last step defines in the same way."""
        firsts: dict[str, str] = {}
        return {name: firsts.setdefault(self.steps[-1].defined.get(name, name), name) for name in names}

    def derive(self, name: str, columns: Mapping[str, str], where: str | None = None) -> "Query":
        """Add or replace columns. The expressions and the filter see only the step before."""
        carried = tuple(column for column in self.columns if column not in columns)
        return self._then(_Step(name, carried, columns, where))

    def where(self, name: str, condition: str) -> "Query":
        return self.derive(name, {}, condition)

    def repeated(self, name: str, column: str, times: int) -> "Query":
        """Each row this many times, numbered from 0 in a new column."""
        numbers = " UNION ALL ".join(f"SELECT {number} AS copy_number" for number in range(times))
        join = f" CROSS JOIN ({numbers}) AS copy_numbers"
        return self._then(_Step(name, self.columns, {column: "copy_number"}, join=join))

    def only_for(self, name: str, condition: str, work: Callable[["Query"], "Query"]) -> "Query":
        """Steps that only the rows which meet a condition go through. It is never NULL, and they add no column."""
        before = self.derive(f"before_{name}", {f"is_{name}": indicator(condition)})
        done = work(before.where(f"{name}_rows", f"is_{name} = 1"))
        return done._then(_Step(f"after_{name}", self.columns, {}, rejoined=f"before_{name} WHERE is_{name} = 0"))

    def group(self, name: str, keys: Sequence[str], aggregates: Mapping[str, str]) -> "Query":
        return self._then(_Step(name, tuple(dict.fromkeys(keys)), aggregates, grouped=True))

    def ending(self, clause: str) -> "Query":
        """Close the last step with a clause such as a dialect's fence."""
        return replace(self, steps=(*self.steps[:-1], replace(self.steps[-1], ending=clause)))

    def held(self, holding: str) -> "Query":
        """Have the last step's rows worked out once, where the planner would repeat the work for each use."""
        return replace(self, steps=(*self.steps[:-1], replace(self.steps[-1], holding=holding)))

    def sql(self, columns: Sequence[str], order_by: str = "", limit: int | None = None) -> str:
        """The SELECT for these columns, in this order."""
        chain = self._chain(columns, order_by)
        tail = f"\nORDER BY {order_by}" if order_by else ""
        if limit is not None:
            tail += f"\nLIMIT {limit}"
        sources = [f"{self.relation} AS source", *(step.name for step, _ in chain)]
        selects = [_select(*link, source) for link, source in zip(chain, sources, strict=False)]
        named = zip((step for step, _ in chain[:-1]), selects, strict=False)
        ctes = [f"{step.name} AS {step.holding}(\n{select}\n)" for step, select in named]
        final = _select(*chain[-1], sources[-2], indent="") + tail
        return "WITH " + ",\n".join(ctes) + "\n" + final if ctes else final

    def _chain(self, columns: Sequence[str], order_by: str = "") -> list[tuple[_Step, list[str]]]:
        """The steps that are needed, each with the columns that it must give."""
        last = self.steps[-1]
        if not names_in(order_by) & set(self.columns) <= set(columns):
            last = _Step("result", self.columns, {})  # ordering by a column that is not shown
        chain = [(replace(last, ending=""), list(columns))]
        needed = _reads(*chain[0]) | names_in(order_by)
        for step in reversed([step for step in self.steps if step is not last]):
            changes_rows = step.where or step.grouped or step.join or step.rejoined
            if changes_rows or step is self.steps[0] or needed & step.defined.keys():
                chain.insert(0, (step, [name for name in (*step.carried, *step.defined) if name in needed]))
                needed = _reads(*chain[0])
        return chain

    def _then(self, step: _Step) -> "Query":
        return replace(self, steps=(*self.steps, step))


def branches(
    queries: Sequence[Query], columns: Sequence[Sequence[str]], name: str
) -> tuple[Query, list[str], list[Query]]:
    """The steps that all these queries begin with, its columns that they need, and what is left of each.

    What is left reads the shared steps as the table `name`.
    """
    first = queries[0]
    size = min(len(query.steps) for query in queries) - 1
    while any(query.steps[:size] != first.steps[:size] for query in queries):
        size -= 1
    trunk, rests = replace(first, steps=first.steps[:size]), [Query(name, query.steps[size:]) for query in queries]
    read = set().union(*(_reads(*rest._chain(own)[0]) for rest, own in zip(rests, columns, strict=True)))
    return trunk, [column for column in trunk.columns if column in read], rests


def add_up(terms: Sequence[str]) -> str:
    """A sum as a balanced tree, since engines limit an expression's depth."""
    if len(terms) <= 8:
        return "(" + " + ".join(terms) + ")"
    return f"({add_up(terms[: len(terms) // 2])} + {add_up(terms[len(terms) // 2 :])})"


def case(*branches: tuple[str, object], otherwise: object = None) -> str:
    whens = " ".join(f"WHEN {condition} THEN {value}" for condition, value in branches)
    if not whens:
        return str(otherwise)
    return f"CASE {whens}{'' if otherwise is None else f' ELSE {otherwise}'} END"


def indicator(condition: str) -> str:
    return case((condition, 1), otherwise=0)


def piecewise(value: str, cuts: Sequence[str], pieces: Sequence[object]) -> str:
    """The piece whose place is the number of rising cuts that the value has reached, found by halving."""
    if len(cuts) <= 4:
        return case(
            *((f"{value} < {cut}", piece) for cut, piece in zip(cuts, pieces, strict=False)), otherwise=pieces[-1]
        )
    half = len(cuts) // 2
    below, above = (
        piecewise(value, cuts[:half], pieces[: half + 1]),
        piecewise(value, cuts[half + 1 :], pieces[half + 1 :]),
    )
    return case((f"{value} < {cuts[half]}", below), otherwise=above)


def merged(parts: Iterable[Mapping[str, T]]) -> dict[str, T]:
    return {name: value for part in parts for name, value in part.items()}


def names_in(sql: str) -> set[str]:
    """The columns that an expression may read."""
    return set(_WORD.findall(_COMMENT.sub("", sql)))


def _reads(step: _Step, columns: Sequence[str]) -> set[str]:
    texts = [step.defined.get(name, name) for name in columns]
    return names_in(" ".join([*texts, step.where or "", *(step.carried if step.grouped else ())]))


def _select(step: _Step, columns: Sequence[str], source: str, indent: str = "  ") -> str:
    # Only our own line breaks are indented: one inside a user's text must stay as it is.
    items, new_line = [], False
    for name in columns:
        gap = f"\n{indent}  " if new_line or name in step.defined else " "
        new_line = name in step.defined
        items.append(f"{gap}{step.defined[name]} AS {name}" if new_line else gap + name)
    lines = ["SELECT" + (",".join(items) or " 1 AS one"), f"FROM {source}{step.join}"]
    lines += [f"WHERE {step.where}"] if step.where else []
    lines += ["GROUP BY " + ", ".join(step.carried)] if step.grouped and step.carried else []
    if step.rejoined:  # in this order DuckDB is a few percent quicker
        lines.insert(0, f"SELECT {', '.join(columns) or '1 AS one'} FROM {step.rejoined} UNION ALL")
    lines += [step.ending] if step.ending else []
    return "\n".join(indent + line for line in lines)
