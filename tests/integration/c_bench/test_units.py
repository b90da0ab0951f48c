import functools
import re
from pathlib import Path

import pytest

from tests.support.c_programs import output_of

CASES = [
    (name, case)
    for name in ("units.c", "study_units.c")
    for case in re.findall(r"\bCASE\((\w+)\),", Path(__file__).with_name(name).read_text())
]
assert len({name for name, _case in CASES}) == 2


@pytest.fixture(scope="module")
def units(sanitized):
    return functools.cache(sanitized)


@pytest.mark.parametrize(("name", "case"), CASES)
def test_unit(units, name, case):
    assert output_of(units(name), case) == ""
