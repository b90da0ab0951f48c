import pytest

OTHER = "Eclipse Adoptium 25"


@pytest.fixture
def table(grafana):
    board = grafana.open("java-and-cheaper-clocks", host="steady")
    return lambda title, *names: {tuple(row[name] for name in names) for row in board.rows(title)}


def test_jvms_and_harnesses_stay_apart(table):
    rows = table("JVMs, JMH and hyperfine", "benchmark", "threads", "jvm", "harness", "median_ns")
    assert {row[2:] for row in rows if row[:2] == ("current_time_millis", "1")} == {
        ("", "native", 33),
        ("", "jmh", 33),
        ("", "hyperfine", 31),
        (OTHER, "native", 28),
    }


def test_cheaper_clocks(table):
    assert (OTHER, "ffm_monotonic_coarse", 7) in table(
        "JNI and the foreign function API", "jvm", "benchmark", "median_ns"
    )
    assert table("Precision of Instant.now()", "precision_samples", "precision_finer_than_us") == {(1000, 998)}
    assert table("Cached clocks", "benchmark", "cache_stale_worst_ns", "cache_outside_share") == {
        ("cached_sleep", 3e6, 0.55)
    }
    assert table("Reading a cached clock", "benchmark", "threads", "median_ns") >= {
        ("cached_sleep", "1", 0.6),
        ("cached_sleep", "2", 0.8),
    }


def test_the_advice_lists_only_the_cheapest(table):
    advice = table("Which clock should I call?", "language", "jvm", "benchmark", "cheapest_for")
    assert {row[2:] for row in advice if row[:2] == ("java", "")} == {
        ("cached_sleep", "Wall time: 1 s, a few ms"),
        ("jni_realtime", "Wall time: 1 µs, finer"),
        ("jni_monotonic_coarse", "Durations: 1 s, a few ms"),
        ("nano_time", "Durations: 1 µs, finer"),
    }
