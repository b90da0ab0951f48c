def test_a_host_shows_its_latest_profile_and_the_cores_to_regain(grafana):
    [row] = grafana.open("workloads").rows("Cores to be regained")

    assert (row["host"], row["share"], row["clocksource_current"]) == ("mended", 0.32, "hpet")
    assert (row["profile_estimate_clocksource"], row["profile_estimate_cores_regained"]) == ("tsc", 2.4)
