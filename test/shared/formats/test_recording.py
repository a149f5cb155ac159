"""The recording: what a kill or a cut leaves of it, and that docs/format.md describes it."""

import signal
import warnings
import zlib
from collections import Counter

import msgpack
import pytest

import inprof
from applicable import about_the_core


def blocks_of(data):
    """Yields each block's body, and the offset of its end."""
    unpacker = msgpack.Unpacker()
    unpacker.feed(data)
    for magic, version, size, checksum, body in unpacker:
        end = unpacker.tell()
        assert (magic, version, checksum) == ("inprof", 1, zlib.crc32(data[end - size : end]))
        yield body, end


def rows(flat, width):
    return zip(*[iter(flat)] * width, strict=True)


def samples_by_the_document(data):
    for body, _ in blocks_of(data):
        if "process" in body:
            process, time = body["process"], 0
            functions, stacks, tag_sets, threads = [None], [()], [{}], [(0, 0, "")]
        functions += body.get("functions", [])
        tag_sets += body.get("tags", [])
        threads += body.get("threads", [])
        for caller, function, line in rows(body.get("stacks", []), 3):
            stacks.append((*stacks[caller], (*functions[function][:2], line)))
        for step, thread, stack, tags, cpu in rows(body.get("samples", []), 5):
            time += step
            merged = {k: v for k, v in (process["tags"] | tag_sets[tags]).items() if v}
            if stack:
                yield time, process["pid"], threads[thread][1], stacks[stack], merged, cpu * 1000


def samples_by_inprof(path):
    for s in inprof.load(path).samples():
        if s.stack[0].name not in ("(lost)", "(native thread)"):
            stack = tuple(map(tuple, s.stack))
            yield round(s.time * 1e6), s.pid, s.thread_id, stack, s.tags, s.values["cpu"]


def counted(samples):
    return Counter((*s[:4], frozenset(s[4].items()), s[5]) for s in samples)


@pytest.mark.once
@pytest.mark.parametrize("output", ["out/", "out.inprof"])
@pytest.mark.parametrize("program", [["routes"], ["forks", "exit"]], ids=lambda p: p[0])
def test_any_msgpack_library_reads_what_inprof_does(workload, tmp_path, program, output):
    workload(*program, output)
    data = b"".join(file.read_bytes() for file in tmp_path.rglob("*.inprof"))
    expected = counted(samples_by_the_document(data))
    assert expected.total() > 20
    assert counted(samples_by_inprof(tmp_path / output)) == expected


@pytest.mark.statistics
@pytest.mark.parametrize(
    ("threads", "output", "forbidden"),
    [
        pytest.param(2, "out.pb.gz", [], id="few_threads"),
        pytest.param(12, "out/", [], id="many_threads"),
        pytest.param(2, "out.inprof", ["fallocate"], id="no_fallocate", marks=about_the_core),
    ],
)
def test_sigkill_loses_at_most_a_tenth_of_a_second(
    workload, interpreter, tmp_path, threads, output, forbidden
):
    printed = workload("killed", threads, output, *forbidden, status=-signal.SIGKILL).stdout
    lines = [[float(word) for word in line.split()] for line in printed.splitlines()]
    (killed,) = next(line for line in lines if len(line) == 1)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The kill may have come in the middle of a write.
        samples = list(inprof.load(tmp_path / output).samples())
    newest = {int(s.tags["worker"]): int(s.tags["step"]) for s in samples if s.tags}
    assert len(newest) == threads
    steps = [line for line in lines if len(line) == 3]
    lost = killed - min((end for n, step, end in steps if step > newest[n]), default=killed)
    print(f"lost {lost * 1000:.0f} ms")
    assert lost <= 0.1

    if interpreter.language == "ruby":
        names = {frame.name for s in samples if s.time < killed - 0.1 for frame in s.stack}
        assert {"Shop::Cart#total", "Fiddle::Function#call"} <= names
        assert not names & {"total", "(C method)"}


@about_the_core
def test_a_recording_cut_at_any_byte_reads_up_to_the_cut(workload, tmp_path):
    workload("routes", "out/")
    (file,) = (tmp_path / "out").iterdir()
    data = file.read_bytes()
    totals, total = {}, 0
    for body, end in blocks_of(data):
        totals[end] = total = total + len(body.get("samples", [])) // 5
    assert len(set(totals.values())) > 3

    with file.open("r+b") as cut:
        for size in range(len(data), 0, -1):
            cut.truncate(size)
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always")
                read = inprof.load(file).stats["samples"]
            assert read == max((n for end, n in totals.items() if end <= size), default=0), size
            assert [w.category for w in caught] == [RuntimeWarning] * (size not in totals), size


@pytest.mark.once
@about_the_core
def test_max_size_drops_the_oldest_and_counts_it(workload, tmp_path):
    workload("fills_max_size")
    assert sum(file.stat().st_size for file in (tmp_path / "out").iterdir()) <= 64 << 10
    profile = inprof.load(tmp_path / "out")
    steps = [int(sample.tags["step"]) for sample in profile.samples() if sample.tags]
    assert min(steps) > 100 and max(steps) > 290
    assert profile.stats["lost"]["max_size"] > 0
