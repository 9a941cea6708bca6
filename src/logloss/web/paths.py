"""Keeping the server's paths off the page. A visitor sees a file's name, and never its folder."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, cast

from logloss.render.report.contents import Report, Study
from logloss.result import Result
from logloss.scan.base import Scan

# Some folders and a name, from the root, a drive or a home. An engine's message may hold one.
_PATH = re.compile(r"(?<![\w:/.%)])(?:~|[A-Z]:)?(?:[/\\][\w.=@+-]+)+[/\\]([\w.=@+*-]+)")


@dataclass(frozen=True)
class HiddenPaths:
    names: Mapping[str, str] = field(default_factory=dict)  # what to say instead of each path

    @classmethod
    def of(cls, scan: Scan) -> "HiddenPaths":
        source, outcomes = scan.engine.description, scan.spec.settings().get("outcomes", "")
        sources = [source] if isinstance(source, str) else source
        paths = [name for name in (*sources, outcomes, *scan.engine.paths) if "://" not in name]
        forms = [form for path in paths for form in (path, str(Path(path).expanduser().absolute())) if os.sep in path]
        return cls({form: Path(form).name for form in forms} | {str(Path.cwd()): "the server's folder"})

    def text(self, text: str) -> str:
        for real in sorted(self.names, key=len, reverse=True):
            text = text.replace(real, self.names[real]) if len(real) > 1 else text
        return _PATH.sub(r"\1", text)

    def report(self, report: Report) -> Report:
        summary = replace(cast(Result, report.summary), settings=self._options(report.summary.settings)).shown
        studies = [self._reasons(study) for study in report.studies]
        comparison = self.text(report.comparison) if isinstance(report.comparison, str) else report.comparison
        return replace(report, summary=summary, studies=studies, comparison=comparison, call=self._options(report.call))

    def _reasons(self, study: Study) -> Study:
        texts: dict[str, Any] = {name: self.text(why) for name, why in vars(study).items() if isinstance(why, str)}
        texts.pop("model", None)
        return replace(study, **texts)

    def _options(self, options: Mapping[str, Any]) -> dict[str, Any]:
        shown = dict(options)
        for name in shown.keys() & {"source", "outcomes", "query"}:
            if value := shown[name]:
                shown[name] = self.text(value) if isinstance(value, str) else [self.text(item) for item in value]
        return shown
