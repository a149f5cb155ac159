"""uWSGI forks in C, without Python's own steps, and its workers may skip atexit."""

import itertools

import pytest
import support
from python_apps import BIN, ENV, cases, check, send

POST_FORK = "import uwsgi, inprof\nuwsgi.post_fork_hook = inprof.start\n"
# A module to import before the app, and the output.
STARTS = {
    "auto-directory": ("import inprof.auto", "profiles/"),
    "auto-file": ("import inprof.auto", "cpu.inprof"),
    "post-fork": (POST_FORK, "profiles/"),
    "run": ("", "cpu.inprof"),
}
MODES = {
    "prefork": [],
    "threads": ["--threads=4"],
    "lazy-apps": ["--lazy-apps"],
    "recycled": ["--max-requests=20", "--min-worker-lifetime=0"],
}


@pytest.mark.parametrize(
    ("start", "mode"),
    cases(
        itertools.product(STARTS, MODES),
        [("auto-file", "threads"), ("run", "lazy-apps")],
    ),
)
def test_routes(serve, tmp_path, start, mode):
    source, output = STARTS[start]
    (tmp_path / "profiling.py").write_text(source)
    server = serve(
        *([BIN / "inprof", "run", "-o", output, "--"] if start == "run" else []),
        BIN / "pyuwsgi",
        f"--http-socket={support.HOST}:{{port}}",
        "--master",
        "--processes=2",
        "--die-on-term",
        "--need-app",
        "--disable-logging",
        f"--shared-import={tmp_path}/profiling.py",
        "--module=flask_app:app",
        *MODES[mode],
        env=ENV | ({} if start == "run" else {"INPROF_OUTPUT": output}),
    )
    server.wait_for_log("WSGI app 0", 2 if mode == "lazy-apps" else 1)
    accounts = send(server)
    source = (ENV["PYTHONPATH"] / "flask_app.py").read_text()
    assert support.request(server.port, "/source") == (200, source)
    assert server.stop() == 0
    assert (tmp_path / output).exists()
    pids = {sample.pid for sample in check(tmp_path / output, accounts)}
    assert mode != "recycled" or len(pids) > 2
