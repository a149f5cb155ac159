"""Times agree with the kernel's clocks."""

import json

import pytest


def check_shares(result):
    truth, seen, stats = result["truth"], result["seen"], result["stats"]
    total_truth, total_seen = sum(truth.values()), sum(seen.values())
    errors = {k: 100 * (seen[k] / total_seen - truth[k] / total_truth) for k in truth}
    whole = (stats["cpu"] + stats["overhead"]) / result["process"]
    print({k: round(v, 2) for k, v in errors.items()}, total_seen / total_truth, whole, stats)
    assert max(map(abs, errors.values())) < 2, errors
    assert total_seen / total_truth == pytest.approx(1, abs=0.04)
    assert whole == pytest.approx(1, abs=0.04)


def test_shares_and_rate_under_perf_without_privilege(python):
    result = json.loads(python("known_shares.py", 1000, 2).stdout)
    if result["stats"]["timer"] != "perf":
        pytest.skip("this machine forbids perf events")
    check_shares(result)
    for kind in ("interpreted", "without_gil"):
        print(kind, result["counts"][kind] / result["truth"][kind])
        assert 950 <= result["counts"][kind] / result["truth"][kind] <= 1050


def test_times_stay_true_where_perf_is_forbidden(python):
    forbidden = ["perf_event_open", "process_vm_readv"]
    result = json.loads(python("known_shares.py", 1000, 4, *forbidden).stdout)
    check_shares(result)
    stats = result["stats"]
    assert (stats["timer"], stats["requested_rate"]) == ("thread", 1000)
    real_rate = sum(result["counts"].values()) / sum(result["truth"].values())
    assert stats["rate"] == pytest.approx(real_rate, rel=0.05)


@pytest.mark.parametrize(
    ("milliseconds", "count", "blocks_signals"), [(700, 1, False), (700, 1, True), (2, 200, False)]
)
def test_native_threads_keep_their_time(python, milliseconds, count, blocks_signals):
    printed = python(f"""
        import inprof
        from support import helpers
        with inprof.run(rate=1000) as profile, inprof.tag(not_theirs=1):
            truth = sum(
                helpers.burn_on_native_thread({milliseconds} * 1000, {blocks_signals})
                for _ in range({count})
            )
        native = [s for s in profile.samples() if s.stack[-1].name == "(native thread)"]
        assert not any(s.tags for s in native)
        print(sum(s.values["cpu"] for s in native) / 1000 / truth)
        print(sum(s.values["samples"] for s in native), *{{s.thread_name for s in native}})
    """).stdout.split()
    assert float(printed[0]) == pytest.approx(1, abs=0.04)
    if count == 1:
        assert "native-worker" in printed
        assert blocks_signals or int(printed[1]) > 100


def test_lines_get_their_own_shares_on_every_thread(python):
    printed = python("""
        import collections, threading, inprof
        from support import helpers
        def work():
            for _ in range(100):
                helpers.burn_in_user_code(2700)
                helpers.burn_in_user_code(900)
        with inprof.run(rate=5000) as profile:
            threads = [threading.Thread(target=work) for _ in range(2)]
            [thread.start() for thread in threads]
            [thread.join() for thread in threads]
        leaves = [(s.thread_id, s.stack[-1]) for s in profile.samples()]
        for thread in threads:
            lines = collections.Counter(f.line for t, f in leaves if t == thread.native_id)
            print(lines[6] / lines.total(), lines[7] / lines.total())
    """).stdout.split()
    assert list(map(float, printed)) == pytest.approx([0.75, 0.25] * 2, abs=0.06)
