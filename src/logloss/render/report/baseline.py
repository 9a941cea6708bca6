"""Losing to the baseline as a report's concerns: over all rows, or in a segment."""

import math
from collections.abc import Iterator, Sequence
from statistics import NormalDist

from logloss.render import words
from logloss.render.charts.panel import Record, narrowing
from logloss.render.charts.yardstick import yardstick
from logloss.render.report import phrases
from logloss.render.report.contents import Study
from logloss.render.report.phrases import subject
from logloss.render.status import LEAST_SEGMENT_SKILL, Concern, ReportStatus


def baseline_concerns(study: Study, *, has_drifted: bool) -> Iterator[Concern]:
    """Narrower losses are told only if nothing wider, and no drift, accounts for them."""
    overall, rival = study.score.overall, yardstick(study.score.settings)
    if math.isinf(overall["log_loss"]):
        return
    if phrases.side(overall) == "worse":
        headline = f"{subject(study.model, 'is', 'are')} worse than the {rival}."
        action = f"Do not act on these forecasts where they disagree with the {rival}."
        yield Concern(
            ReportStatus.NEEDS_ATTENTION, "Skill", headline, _losses(study), action, study.model, narrowing(study.only)
        )
    elif not has_drifted:
        yield from _in_segments(study)


def unproven_models(studies: Sequence[Study]) -> Iterator[Concern]:
    """One concern for all that may or may not beat the baseline. It is a doubt only if no other model clearly does."""
    sides = [phrases.side(study.score.overall) for study in studies]
    unproven = [
        study
        for study, side in zip(studies, sides, strict=True)
        if side in ("unclear", "unknown") and not math.isinf(study.score.overall["log_loss"])
    ]
    if not unproven:
        return
    first, rival = unproven[0], yardstick(studies[0].score.settings)
    model = first.model if len(unproven) == 1 else None
    names = phrases.first_few([study.model or "the forecasts" for study in unproven], "model")
    yield Concern(
        ReportStatus.WORTH_A_LOOK if "better" in sides else ReportStatus.CANNOT_TELL,
        "Skill",
        f"The data cannot tell whether {names} {'beats' if model else 'beat'} the {rival}.",
        _losses(first),
        f"Treat them as no better than the {rival} until more outcomes show otherwise.",
        model,
        narrowing(first.only) if model else "",
    )


def _losses(study: Study) -> str:
    overall, rival = study.score.overall, yardstick(study.score.settings)
    own, theirs = words.figure(overall["log_loss"]), words.figure(overall["baseline_log_loss"])
    said = f"The log loss{f' of {study.model}' if study.model else ''} is {own} against the {rival}'s {theirs}"
    if overall["skill"] is None:
        return f"{said}. No skill can be measured against a {rival} whose loss is zero or infinite."
    said += f": skill {phrases.skill(overall)}."
    return f"{said} There are too few events to rule out luck." if phrases.side(overall) == "unknown" else said


def _in_segments(study: Study) -> Iterator[Concern]:
    groups, settings = [group for score in study.segments for group in score.groups], study.score.settings
    if losing := [group for group in groups if _clearly_loses(group, len(groups), settings["confidence"])]:
        worst, rival = min(losing, key=lambda group: group["skill"]), yardstick(settings)
        where = phrases.places([group["key"] for group in losing])
        yield Concern(
            ReportStatus.NEEDS_ATTENTION,
            "Segment",
            f"{subject(study.model, 'is', 'are')} worse than the {rival} in {where}.",
            f"In {words.key_name(worst['key'])} the skill is {phrases.skill(worst)}.",
            f"There, do not act on these forecasts where they disagree with the {rival}.",
            study.model,
            narrowing({**study.only, **worst["key"]}),
        )


def _clearly_loses(group: Record, groups: int, confidence: float) -> bool:
    """By its interval, widened as Bonferroni would for so many groups."""
    if group["skill_ci_upper"] is None:
        return False
    quantile, tail = NormalDist().inv_cdf, (1 - confidence) / 2
    reach = (group["skill_ci_upper"] - group["skill"]) * quantile(tail / groups) / quantile(tail)
    return bool(group["skill"] + reach < LEAST_SEGMENT_SKILL)
