"""Which hosts a sampled benchmark spares."""

from collections import Counter

from ansible_collections.fleetclock.timers.plugins.plugin_utils.live_run.measuring import outside_their_samples

from tests.support.synthetic import changed, fleet, host_file, run_record


def test_a_new_image_on_a_few_hosts_is_measured():
    hosts = fleet(200, types=2)
    hosts[:3] = changed(hosts[:3], image="next")
    records = [host_file(host, run_record(0, kind="audit")) for host in hosts]
    spared = outside_their_samples(records, {host.name: 5 for host in hosts})
    assert Counter(host.image for host in hosts if host.name not in spared) == {"next": 3, hosts[-1].image: 10}
