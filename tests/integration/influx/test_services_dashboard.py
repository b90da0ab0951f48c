import pytest


def test_only_the_latest_census_of_each_host_counts(grafana):
    board = grafana.open("services")

    rows = [(row["host"], row["service"], row["cause"]) for row in board.rows("Services by host")]
    assert sorted(rows) == [
        ("fallen", "db.service", "source"),
        ("mended", "db.service", "source"),
        ("steady", 'ml "a".service', "library"),
    ]
    [tunable], [own] = map(board.rows, ("Cores that tuning gives back", "Cores lost by services themselves"))
    assert (tunable["sum"], own["sum"]) == pytest.approx((1, 0.0525))
