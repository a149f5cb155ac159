"""The profilers that run inside the process. Each is a context manager that leaves its profile in
the working directory, or sends it to the receiver."""

import contextlib
import ctypes
import json
import os
from collections.abc import Iterator
from pathlib import Path

import programs

INSTRUMENTS = ctypes.CDLL(os.environ["INSTRUMENTS"])
INSTRUMENTS.handler_nanoseconds.restype = ctypes.c_uint64


def none(rate: int) -> Iterator[None]:
    yield


def empty(rate: int) -> Iterator[None]:
    if not INSTRUMENTS.start_empty_handler(rate):
        raise OSError("cannot arm the empty handler")
    yield
    INSTRUMENTS.stop_handler()


def inprof(rate: int) -> Iterator[None]:
    import inprof

    programs.tag = lambda route: inprof.tag(route=route)
    with inprof.run(rate=rate, output="recording/"):
        yield


def pyinstrument(rate: int) -> Iterator[None]:
    import pyinstrument

    with pyinstrument.Profiler(interval=1 / rate) as profiler:
        yield
    stacks = (frames for frames, _ in profiler.last_session.frame_records)
    lines = (";".join(frame.partition("\0")[0] for frame in frames) + " 1\n" for frames in stacks)
    Path("out.folded").write_text("".join(lines))


def pyroscope(rate: int, implementation: str = "PySpy") -> Iterator[None]:
    import pyroscope

    programs.tag = lambda route: pyroscope.tag_wrapper({"route": route})
    pyroscope.configure(
        application_name="benchmark",
        server_address=os.environ["RECEIVER"],
        sample_rate=rate,
        cpu_implementation=getattr(pyroscope.ProfilerImplementation, implementation),
    )
    yield
    pyroscope.shutdown()


def pyroscope_stack(rate: int) -> Iterator[None]:
    from pyroscope import configure_experimental_stack_profiler as configure

    configure(adaptive_sampling=False, cpu_timer_interval_ms=1000 // rate)
    yield from pyroscope(rate, "Stack")


def ddtrace(rate: int) -> Iterator[None]:
    """Stacks alone, at a fixed rate, and with nothing else of the library's."""
    off = "INSTRUMENTATION_TELEMETRY REMOTE_CONFIGURATION CRASHTRACKING TRACE RUNTIME_METRICS"
    off += " PROFILING_LOCK PROFILING_MEMORY PROFILING_HEAP PROFILING_EXCEPTION"
    os.environ |= {f"DD_{name}_ENABLED": "false" for name in off.split()} | {
        "DD_TRACE_AGENT_URL": os.environ["RECEIVER"],
        "DD_DOGSTATSD_URL": f"unix://{Path.cwd()}/statsd",
        "DD_PROFILING_OUTPUT_PPROF": str(Path("out").absolute()),
        "_DD_PROFILING_STACK_ADAPTIVE_SAMPLING_ENABLED": "false",
    }
    import zstandard
    from ddtrace.internal.datadog.profiling import stack
    from ddtrace.profiling import Profiler

    profiler = Profiler()
    profiler.start()
    stack.set_interval(1 / rate)
    yield
    profiler.stop()
    for path in Path().glob("out.*.pprof"):
        with zstandard.open(path) as packed:
            Path(f"{path.name}.pb").write_bytes(packed.read())


def start(order: str) -> contextlib.ExitStack:
    """Its threads go to the second core, and the calling one to the first."""
    wanted = json.loads(order)
    os.chdir(wanted["directory"])
    running = contextlib.ExitStack()
    os.sched_setaffinity(0, wanted["cores"][1:])
    running.enter_context(contextlib.contextmanager(globals()[wanted["tool"]])(wanted["rate"]))
    os.sched_setaffinity(0, wanted["cores"][:1])
    return running
