import pytest

from hirsel.shared.base.problems import Mistake
from hirsel.shared.base.quantities import moment


def test_the_last_day_of_9999_means_never():
    assert moment("9999-12-31", end_of_day=True) > moment("8998-01-01")


def test_a_year_that_no_calendar_can_work_with_is_refused():
    with pytest.raises(Mistake, match="1900"):
        moment("0001-01-01")
