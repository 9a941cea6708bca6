"""The commands. Each is the function of its name in the module of its name."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

#: name: (package, summary)
COMMANDS = {
    "score": ("analyses.scoring", "how good the forecasts are, overall and by segment or period"),
    "rows": ("analyses.scoring", "what each forecast cost, and the worst ones"),
    "compare": ("analyses.comparing", "which model or forecaster is really better"),
    "calibration": ("analyses.calibrating", "whether the model is overconfident or just ranks badly"),
    "thresholds": ("analyses.calibrating", "confusion counts, precision and recall at thresholds"),
    "recalibrate": ("analyses.calibrating", "fit a map that repairs the calibration, or apply one"),
    "rollup": ("analyses.storing", "keep daily sums, so that raw rows can be dropped"),
    "drift": ("analyses.monitoring", "whether any period has changed for the worse"),
    "explain": ("analyses.monitoring", "why the loss changed between two windows"),
    "slices": ("analyses.monitoring", "where the model does worse than it expects to"),
    "check": ("analyses.monitoring", "a pass or fail gate for CI, cron or Airflow"),
    "report": ("analyses.reporting", "one HTML file to send"),
    "serve": ("web", "a calculator and dashboard in the browser"),
    "sql": ("analyses.printing", "print a standalone query for a dashboard or dbt"),
}

_READING = ("encoding", "sheet", "timeout", "memory_limit", "dry_run", "max_bytes", "show_sql", "plot")

#: command: {a shared option that it has no use for: why}. Such an option is refused when given, hidden in --help,
#: and passed over at the top level of logloss.toml, so none that would change which rows count belongs here.
UNUSED = {
    "rows": {"min_n": "rows shows rows, not groups"},
    "thresholds": dict.fromkeys(("baseline", "confidence"), "thresholds gives counts, and no loss or interval"),
    "recalibrate": {
        "every": "a map holds for all periods; --since and --until pick the rows for it",
        "baseline": "the map is judged against the forecasts as they are",
    },
    "rollup": {
        **dict.fromkeys(
            ("min_n", "confidence"),
            "a rollup keeps every day and segment. Give it to the command that reads the rollup",
        ),
        "plot": "a rollup has nothing to draw",
    },
    "explain": {"baseline": "explain splits the model's own loss"},
    "slices": {"baseline": "slices measures the model against its own expectation"},
    "serve": dict.fromkeys(("format", "plot"), "serve shows its results in the browser"),
    "sql": dict.fromkeys(_READING, "sql only prints a query, and runs nothing"),
}


#: How often a command may read its source, if more than once. Probes come on top, and some options add reads.
READS = {"rows": 2, "compare": 2, "calibration": 2, "recalibrate": 5, "slices": 4, "report": 5}


def function_of(command: str) -> Callable[..., Any]:
    """Loaded on demand, so that one command never waits for another's imports."""
    package, _ = COMMANDS[command]
    return getattr(import_module(f"logloss.{package}.{command}"), command)  # type: ignore[no-any-return]
