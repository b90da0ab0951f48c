"""The spans and counters dashboard, on a real InfluxDB."""

from tests.support.span_rows import FAULT


def test_each_counter_shows_with_its_verdict(grafana):
    rows = {row["host"]: row for row in grafana.open("spans-and-counters").rows("Counter health")}
    assert {host: row["counter_verdict"] for host, row in rows.items()} == {"steady": "sound", "fallen": "faulty"}
    assert (rows["fallen"]["counter_summary"], rows["fallen"]["counter_backward_steps"]) == (FAULT, 2000)


def test_spans_tails_and_neighbours_keep_their_values(grafana):
    board = grafana.open("spans-and-counters", host="steady")
    span, tail = ({row["benchmark"]: row for row in board.rows(title)} for title in ("Span timers", "Tails"))
    assert [span["span_tsc_cached"][name] for name in ("median_ns", "span_overhead_ns")] == [49, 24.5]
    assert span["span_vvar"]["span_error_1s_ns"] == -40
    assert [tail["gettimeofday"][f"tail_{rank}_ns"] for rank in ("p50", "p99_99", "max")] == [30, 4030, 9030]
    [neighbours] = board.rows("Noisy neighbours")
    assert (neighbours["neighbours_quiet_ns"], neighbours["neighbours_noisy_ns"]) == (30, 31)
