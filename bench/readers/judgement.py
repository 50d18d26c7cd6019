"""What a site's replay, and Hirsel's own account of it, add up to."""

from enum import StrEnum


class Judgement(StrEnum):
    WHOLE = "whole"
    ADMITTED = "admitted"
    SILENT = "silent"
    FALSE_ALARM = "false alarm"


def judgement_of(*, whole: bool, complains: bool) -> Judgement:
    if complains:
        return Judgement.FALSE_ALARM if whole else Judgement.ADMITTED
    return Judgement.WHOLE if whole else Judgement.SILENT
