"""Why a solver stopped. Every result's `stop_reason` is a `Stop`."""

from enum import StrEnum
from typing import Self


class Stop(StrEnum):
    """Text for the user, with `is_settled` for programs. A method that can advise on failure lists its own."""

    is_settled: bool

    def __new__(cls, text: str, is_settled: bool = False) -> Self:
        member = str.__new__(cls, text)
        member._value_, member.is_settled = text, is_settled
        return member


class Convergence(Stop):
    DIRECT = "solved directly", True
    CONVERGED = "converged", True
    STEP_LIMIT = "step limit"

    @classmethod
    def of(cls, has_settled: object) -> "Convergence":
        return cls.CONVERGED if has_settled else cls.STEP_LIMIT
