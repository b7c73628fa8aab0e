import pytest

from tests.support.damage import BINARY, answers, damaged_files

pytestmark = pytest.mark.slow


def test_damaged_files_are_read_or_refused_and_predictions_go_on():
    answered = list(answers(damaged_files(8 * len(BINARY), seed=1)))
    assert [answer for answer in answered if answer.fault] == []
    assert {201, 400} <= {answer.status for answer in answered}
