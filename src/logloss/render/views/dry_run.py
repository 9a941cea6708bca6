from collections.abc import Iterator

from rich.filesize import decimal

from logloss.render.blocks import Block, Headline
from logloss.render.shown import Shown
from logloss.render.views.common import findings


def view(result: Shown, most_rows: int | None) -> Iterator[Block]:
    scan, probes, cap = (result.dry_run[name] for name in ("bytes", "probe_bytes", "max_bytes"))
    reads, total = result.dry_run["reads"], result.dry_run["expected_bytes"]
    details = [f"Before it, checks of dates, ids or outcomes would read {decimal(probes)}."] if probes else []
    expected = f"up to {reads:,} reads" if reads > 1 else "1 read"
    details.append(f"Expect {expected} of the source, and about {decimal(total)} in all.")
    if cap is not None:
        details.append(f"That is {'over' if total > cap else 'within'} the --max-bytes of {decimal(cap)}.")
    details.append("Nothing was run or billed.")
    yield Headline(f"The first scan would read {decimal(scan)}", details)
    yield from findings(result)
