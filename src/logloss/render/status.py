"""A report's status, and the concerns that it comes from."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Any

#: A segment's baseline knows its base rate in hindsight, so a sound forecast can trail it by this much.
#: Neither the health check nor a report takes that for a fault.
LEAST_SEGMENT_SKILL = -0.02


class ReportStatus(StrEnum):
    """Gravest first."""

    NEEDS_ATTENTION = auto()
    CANNOT_TELL = auto()
    PARTLY_CHECKED = auto()
    WORTH_A_LOOK = auto()
    NO_FAULT_FOUND = auto()

    @property
    def words(self) -> str:
        return self.replace("_", " ").capitalize()


@dataclass(frozen=True)
class Concern:
    status: ReportStatus
    topic: str
    headline: str  # a sentence that can open the report
    detail: str
    action: str
    model: str | None = None
    narrow: str = ""
    segments: tuple[tuple[tuple[str, Any], ...], ...] = ()  # the keys that it is about, as pairs


def status_of(concerns: Sequence[Concern]) -> ReportStatus:
    return concerns[0].status if concerns else ReportStatus.NO_FAULT_FOUND
