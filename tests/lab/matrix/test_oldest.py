"""Debian 11: Linux 5.10, Python 3.9 and systemd 247."""

import pytest

from tests.lab.matrix.steps import (
    assert_census_names_the_caller,
    assert_vvar_timers_keep_time,
    measured,
    paths,
    round_trip,
)

pytestmark = pytest.mark.slow
GUEST = "oldest"


def test_each_source_is_measured_and_this_kernels_data_page_is_read(inventory, tmp_path):
    record = measured("compare", inventory, tmp_path, clocksource_compare="all")
    assert record["host"]["kernel"].startswith("5.10.")
    assert paths(record) == {"tsc": "vdso", "hpet": "syscall", "acpi_pm": "syscall"}
    assert_vvar_timers_keep_time(record)


def test_round_trip_to_acpi_pm(guest, inventory):
    round_trip(guest, inventory, "acpi_pm")


def test_a_census_names_the_program_that_calls_the_kernel(guest, inventory, tmp_path):
    assert_census_names_the_caller(guest, inventory, tmp_path, "x86_64")
