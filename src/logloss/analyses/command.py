"""What makes a function a command: its options are checked and merged with the config file."""

import functools
import inspect
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from typing import Any, ParamSpec, TypeVar

from logloss.analyses.dry_run import estimate
from logloss.analyses.outputs import check_outputs
from logloss.analyses.signatures import documented, with_shared_options
from logloss.commands import UNUSED
from logloss.engines.base import DryRun
from logloss.errors import Error, InputError
from logloss.result import Finding, OutcomeCounts, Result
from logloss.scan.base import Scan
from logloss.scan.counts import Counts
from logloss.schema import Matches
from logloss.settings.config import config_for
from logloss.settings.options import SHARED, Option, declared_by, flag
from logloss.settings.used_config import UsedConfig, describe_config

P = ParamSpec("P")
T = TypeVar("T")
R = TypeVar("R", bound=Result)


def command(function: Callable[P, T]) -> Callable[P, T]:
    """The function takes `source`, its own options as annotated keywords, and the shared ones as `**options`.

    It receives each in the one form that `Option.read` gives it, and none that is None or empty.
    """
    declared = SHARED | declared_by(function)
    signature = inspect.signature(function)
    positional = [name for name in signature.parameters if name == "source"]

    @functools.wraps(function)
    def run(*arguments: Any, **keywords: Any) -> Any:
        if len(arguments) > len(positional):
            raise _too_many_arguments(function.__name__, arguments)
        given = dict(zip(positional, arguments, strict=False)) | keywords
        given = {name: value for name, value in given.items() if value is not None}
        if "config" not in given:
            return _run(function, given, declared, None)
        config = config_for(given.pop("config"), function.__name__, [*positional, *declared], given)
        try:
            return _run(function, {**config.values, **given}, declared, config)
        except Error as error:
            error.add_note(f"({describe_config(config.shown())})")
            raise

    run.__signature__ = with_shared_options(signature)  # type: ignore[attr-defined]
    run.__doc__ = documented(function)
    return run


def result_of(
    kind: type[R],
    scan: Scan,
    counts: Counts,
    fields: Mapping[str, Any],
    main: str,
    findings: Sequence[Finding] = (),
    settings: Mapping[str, Any] | None = None,
    unused: Collection[str] = (),
) -> R:
    """A result with the account of how it was reached.

    `settings` are the command's own options as it took them, and `unused` the shared ones that mean nothing to it.
    """
    fields = {**fields, "detected": list(scan.roles.found)}
    if scan.spec.config:
        fields["config"] = scan.spec.config.shown()
    if matches := scan.rows.relation.matches:
        fields["outcomes"] = OutcomeCounts(read=matches.read, matched=matches.matched, unmatched=matches.unmatched)
        findings = [*_outcomes_unmatched(matches), *findings]
    findings = [*findings, *(Finding(code, message) for code, message in scan.engine.notices)]
    shared = {name: value for name, value in scan.settings().items() if name not in unused}
    return kind(fields, main, shared | dict(settings or {}), counts.shown(), findings, scan.engine.queries)


def _outcomes_unmatched(matches: Matches) -> list[Finding]:
    if not matches.unmatched or matches.narrowed:
        return []
    message = (
        f"{matches.unmatched:,} of the {matches.read:,} rows in --outcomes match no forecast: check that the ids "
        "are written alike, and that no forecasts were lost."
    )
    return [Finding("outcomes_unmatched", message)]


def _run(
    function: Callable[..., Any], given: dict[str, Any], declared: Mapping[str, Option], config: UsedConfig | None
) -> Any:
    name = function.__name__
    source = {"source": given.pop("source")} if "source" in given and "source" in function.__annotations__ else {}
    options = _read(given, declared) | ({"config": config} if config else {})
    for option, because in UNUSED.get(name, {}).items():
        if options.get(option, False) is not False:
            raise InputError(f"{flag(option)} does not apply: {because}.")
    check_outputs(source.get("source"), options)
    try:
        result = function(**source, **options)
    except DryRun as dry_run:
        result = estimate(name, options, dry_run)
    return _presented(result, options) if isinstance(result, Result) else result


def _too_many_arguments(name: str, arguments: Sequence[Any]) -> InputError:
    if len(arguments) == 2 and hasattr(arguments[1], "__len__") and not isinstance(arguments[1], str):
        return InputError(
            f"{name}() takes one table, and its options as keywords. For two arrays, call logloss.log_loss(y, p) for "
            f'the number, or logloss.{name}({{"y": y, "p": p}}) for the whole result.'
        )
    return InputError(f"{name}() takes its options as keywords. Put several paths in a list.")


def _read(given: Mapping[str, Any], declared: Mapping[str, Option]) -> dict[str, Any]:
    for name in given.keys() - declared.keys():
        close = get_close_matches(name, declared, n=1)
        raise InputError(f"There is no option {name!r}." + (f" Did you mean {close[0]!r}?" if close else ""))
    read = {name: declared[name].read(name, value) for name, value in given.items()}
    return {name: value for name, value in read.items() if not (isinstance(value, tuple) and not value)}


def _presented(result: Result, options: Mapping[str, Any]) -> Result:
    if "plot" in options:
        from logloss.render.charts import save_chart

        save_chart(result.shown, options["plot"])
    fields = {**result.fields, "config": options["config"].shown()} if "config" in options else result.fields
    return replace(result, fields=fields, format=options.get("format", result.format))
