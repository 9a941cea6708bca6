"""What --dry-run gives instead of a command's result."""

from collections.abc import Iterator, Mapping
from typing import Any, TypedDict

from logloss.commands import READS
from logloss.engines.base import DryRun
from logloss.result import NO_COUNTS, Finding, Result
from logloss.settings.spec import Spec

#: Options, and the reads that any of them may add.
_FURTHER_READS = (
    ({"rolling"}, 1),  # for clusters
    ({"candidate"}, READS["compare"]),
    ({"exact"}, 1),  # to count the distinct forecasts, if they may be too many
    ({"cost_fp", "cost_fn"}, 2),  # to find the cheapest cut
)


class Estimate(TypedDict):
    bytes: int  # of the first scan
    probe_bytes: int
    reads: int
    expected_bytes: int
    max_bytes: int | None


class DryRunResult(Result):
    command = "dry_run"
    measured = ("dry_run",)

    dry_run: Estimate


def estimate(command: str, options: Mapping[str, Any], stopped: DryRun) -> DryRunResult:
    engine, access = stopped.engine, stopped.engine.access
    scans = 1 if engine.is_fetched else most_reads(command, options)
    probes = len(engine.queries) - 1
    figures = Estimate(
        bytes=stopped.scan_bytes,
        probe_bytes=stopped.probe_bytes,
        reads=probes + scans,
        expected_bytes=stopped.probe_bytes + scans * stopped.scan_bytes,
        max_bytes=access.max_bytes,
    )
    settings = {"source": engine.description, "table": access.table, "query": access.query, "where": access.where}
    message = (
        "Only the first scan is sized here, and any later one is taken to read as much: "
        "--max-bytes caps them all together."
    )
    if not engine.is_fetched:
        message = " ".join([message, *_uncounted_reads(command, options)])
    findings = [Finding("first_scan_only", message)]
    return DryRunResult({"dry_run": figures}, "dry_run", settings, NO_COUNTS, findings, engine.queries)


def most_reads(command: str, options: Mapping[str, Any]) -> int:
    """Besides the probes, and the reads whose number only the rows can tell."""
    given = {name for name, value in options.items() if value is not False}
    if "apply" in given:
        return 2  # the counts, and then the rows
    return READS.get(command, 1) + sum(reads for names, reads in _FURTHER_READS if given & names)


def _uncounted_reads(command: str, options: Mapping[str, Any]) -> Iterator[str]:
    if command == "slices":
        yield "Each slice that is found takes further reads."
    if command == "recalibrate" and options.keys() & {"classes", "class_column"}:
        yield "With classes, each step of the fit takes a further read."
    if command in ("score", "compare", "slices") and not Spec.of(options).needs_time:
        yield "If dates are held as text and outcomes are pending, counting those by day can take two further reads."
