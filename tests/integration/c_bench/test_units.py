import re
from pathlib import Path

import pytest

from tests.support.c_programs import output_of

CASES = re.findall(r"^ +CASE\((\w+)\)", Path(__file__).with_name("units.c").read_text(), re.MULTILINE)
assert CASES


@pytest.fixture(scope="module")
def units(sanitized):
    return sanitized("units.c")


@pytest.mark.parametrize("case", CASES)
def test_unit(units, case):
    assert output_of(units, case) == ""
