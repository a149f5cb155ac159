"""Root reads no file for another user's profile that the user could not, and exports leave out
what they are told to."""

import contextlib
import gzip
import os
import shutil
import signal
import subprocess
import tempfile
import time
import warnings
from pathlib import Path

import pytest

import inprof
from applicable import about_the_core, as_root, python_alone, ruby_alone
from paths import COMMAND
from running import is_listening, wait_until, work_directory_of

USER = 61_017
WITHHELD = "the user whose profile this is could not read it"
FORMATS = [".inprof", ".pb.gz", ".html", ".svg", ".speedscope.json", ".folded"]

pytestmark = [pytest.mark.once, as_root]


@pytest.fixture
def place():
    """A directory that any user can reach."""
    with tempfile.TemporaryDirectory() as directory:
        os.chmod(directory, 0o755)
        yield Path(directory)


@pytest.fixture
def source(place, interpreter):
    """Root's own file, which does have the function that the workload claims."""
    is_ruby = interpreter.language == "ruby"
    file = place / "code" / ("app.rb" if is_ruby else "app.py")
    file.parent.mkdir(0o755)
    file.write_text("def work\n  THE_LINE\nend\n" if is_ruby else "def work():\n    THE_LINE\n")
    file.chmod(0o640)
    return file


def content(path):
    data = path.read_bytes()
    return (gzip.decompress(data) if path.suffix == ".gz" else data).decode("latin-1")


def starter(cleanup, environment, **options):
    def begin(*command):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        process = subprocess.Popen(map(str, command), env=environment, **pipes, **options)
        cleanup.enter_context(process)
        cleanup.callback(process.kill)
        return process

    return begin


def samples_in(directory):
    with warnings.catch_warnings(action="ignore"):
        return inprof.load(directory).samples()


def test_root_completes_a_dropped_process_with_its_rights(launch, interpreter, source, place):
    for output in place / "out.html", place / "out.inprof":
        program = interpreter.command_for("names_files")
        launch([COMMAND, "run", "-r", "1000", "-o", output, *program, source, USER])
    assert "THE_LINE" not in content(place / "out.html")
    assert WITHHELD in content(place / "out.html")

    # These files are root's, and still tell whose profile it is.
    def is_shown(name="out.inprof"):
        return "THE_LINE" in launch([COMMAND, "annotate", place / name, "-n0"]).stdout

    os.chown(place / "out.inprof", 0, 0)
    launch([COMMAND, "export", place / "out.inprof", "-o", place / "out.pb.gz"])
    assert not is_shown() and not is_shown("out.pb.gz")
    os.chown(source, USER, 0)
    assert is_shown() and is_shown("out.pb.gz")
    source.parent.chmod(0o750)
    assert not is_shown()


@about_the_core
def test_attach_reads_with_the_rights_of_its_target(interpreter, environment, source, place):
    def has_samples(attacher):
        with contextlib.suppress(inprof.Error):
            return (site := work_directory_of(attacher.pid)) and inprof.load(site).stats["samples"]

    with contextlib.ExitStack() as cleanup:
        begin = starter(cleanup, environment)
        target = begin(*interpreter.command_for("names_files"), source, USER, "standby")
        assert target.stdout.readline(), target.stderr.read()
        wait_until(lambda: is_listening(target.pid), "its socket")
        page = place / "out.html"
        attacher = begin(COMMAND, "attach", target.pid, "-o", page, "--drop-tag=tenant")
        wait_until(lambda: has_samples(attacher), "samples")
        attacher.send_signal(signal.SIGINT)
        assert b"embedded lines of" in attacher.communicate(timeout=60)[1]
    assert WITHHELD in content(page)
    assert "THE_LINE" not in content(page) and "acme-corp" not in content(page)


@about_the_core
def test_attach_reads_along_with_the_rights_of_its_target(interpreter, environment, source, place):
    """The output's directory goes meanwhile, so this shows the fallback's mode too."""
    (own := place / "own").mkdir()
    (gone := place / "gone").mkdir()
    with contextlib.ExitStack() as cleanup:
        begin = starter(cleanup, environment, cwd=place)
        program = interpreter.command_for("names_files")
        target = begin(*program, source, USER, f"{own}/")
        assert target.stdout.readline(), target.stderr.read()
        wait_until(lambda: list(own.glob("uid-*/*.inprof")), "the user's segment")
        private = own / f"uid-{USER}" / "1-0123456789abcdef.0.inprof"  # Attach opens only segments.
        private.write_text("no recording")
        private.chmod(0o600)
        attacher = begin(COMMAND, "attach", target.pid, "-o", gone / "out.html")
        assert b"reading along" in attacher.stderr.readline()
        began = time.time()
        wait_until(lambda: any(s.time > began for s in samples_in(own)), "further samples")
        shutil.rmtree(gone)
        attacher.send_signal(signal.SIGINT)
        said = attacher.communicate(timeout=60)[1].decode()
    assert f"cannot read {private}: Permission denied" in said
    (fallback,) = place.glob("inprof-*.inprof")
    assert fallback.stat().st_mode & 0o777 == 0o600
    assert inprof.load(fallback).stats["samples"]


@python_alone
def test_root_keeps_its_own_rights_after_reading_as_another(python, place):
    (place / "a.py").write_text("def f():\n    pass\n")
    (place / "in.folded").write_text("".join(f"m{i}.f ({place}/a.py:2) 1\n" for i in range(50)))
    os.chown(place / "in.folded", USER, USER)
    python(f"""
        import concurrent.futures, ctypes, inprof
        libc = ctypes.CDLL(None)
        profile = inprof.load("{place}/in.folded")
        is_dumpable = libc.prctl(3, 0, 0, 0, 0)
        with concurrent.futures.ThreadPoolExecutor(3) as pool:
            list(pool.map(lambda _: profile.annotate(limit=0), range(60)))
        assert libc.prctl(3, 0, 0, 0, 0) == is_dumpable

        libc.setfsgid(77), libc.setfsuid(88)
        assert "def f" in profile.annotate()
        assert (libc.setfsgid(-1), libc.setfsuid(-1)) == (77, 88)
    """)


@python_alone
def test_another_users_link_does_not_lead_root_to_a_profile(launch, place):
    (place / "private.folded").write_text("main;hidden_name 1\n")
    (place / "private.folded").chmod(0o600)
    (place / "link.folded").symlink_to("private.folded")
    assert "hidden_name" in launch([COMMAND, "report", place / "link.folded"]).stdout
    os.lchown(place / "link.folded", USER, USER)
    assert "denied" in launch([COMMAND, "report", place / "link.folded"], status=1).stderr


@python_alone
def test_root_names_native_frames_as_the_user(python, launch, native_library, place):
    library = Path(shutil.copy(native_library, place))
    recording = place / "out.inprof"
    python(f"""
        import ctypes, inprof
        library = ctypes.CDLL("{library}")
        with inprof.run("{place}/parts/", rate=1000, native=True):
            while inprof.stats()["samples"] < 20:
                library.burn_in_user_code(ctypes.c_long(5_000_000))
    """)
    recording.write_bytes(b"".join(p.read_bytes() for p in sorted(place.glob("parts/*.inprof"))))
    os.chown(recording, USER, USER)
    assert "burn_in_user_code" in launch([COMMAND, "report", recording]).stdout
    library.chmod(0o700)
    result = launch([COMMAND, "report", recording])
    assert "burn_in_user_code" not in result.stdout
    assert f"{library} cannot be read" in result.stderr


@pytest.fixture
def tagged(launch, interpreter, source, tmp_path):
    """Records to out.inprof, and gives the pid."""
    source.chmod(0o644)
    run = COMMAND, "run", "-r", "1000", "--tags", "region=mars-north", "-o", "out.inprof"
    return launch([*run, *interpreter.command_for("names_files"), source, 0]).stdout.strip()


@about_the_core
def test_dropped_tags_are_in_no_format(launch, tagged, tmp_path):
    whole = inprof.load(tmp_path / "out.inprof")
    keys = [f"--drop-tag={key}" for key in ("tenant", "region", "pid", "tennant")]
    for suffix in FORMATS:
        output = tmp_path / f"less{suffix}"
        call = "export", "out.inprof", "--tag", "tenant=acme-corp", *keys, "-o", output
        said = launch([COMMAND, *call]).stderr
        assert said.count("has no tag") == 1 and "no tag 'tennant'" in said
        for value in "acme-corp", "mars-north", f'"{tagged}"', f"pid {tagged}":
            assert value not in content(output), suffix
    for suffix in ".inprof", ".pb.gz":
        less = inprof.load(tmp_path / f"less{suffix}")
        assert less.stats["cpu"] == whole.filter({"tenant": "acme-corp"}).stats["cpu"]
        assert {(s.pid, s.thread_id, *s.tags) for s in less.samples()} == {(0, 0, "route")}

    call = "diff", "out.inprof", "--by", "tenant=acme-corp,acme-corp", "-o", "diff.html"
    launch([COMMAND, *call])
    assert "THE_LINE" in content(tmp_path / "diff.html")
    launch([COMMAND, *call, "--no-source", "--drop-tag", "tenant"])
    assert not any(text in content(tmp_path / "diff.html") for text in ("THE_LINE", "acme-corp"))


@python_alone
def test_a_dropped_value_goes_from_names_that_have_it(python, tmp_path):
    python("""
        import threading, inprof
        threading.current_thread().name = "worker-" + "ACME".lower()
        with inprof.run("all.inprof", rate=1000), inprof.tag(tenant="ACME".lower()):
            while inprof.stats()["samples"] < 5:
                pass
        inprof.load("all.inprof").save("less.pb.gz", drop_tags="tenant")
    """)
    assert "worker-acme" in content(tmp_path / "all.inprof")
    assert "worker-acme" not in content(tmp_path / "less.pb.gz")


def assert_left_out(directory):
    assert "THE_LINE" in content(directory / "all.html")
    for page in map(content, [directory / "less.html", directory / "diff.html"]):
        assert "/cart" in page and "THE_LINE" not in page and "acme-corp" not in page


@python_alone
@pytest.mark.usefixtures("tagged")
def test_python_leaves_out_source_and_tags(tmp_path):
    profile = inprof.load(tmp_path / "out.inprof")
    profile.save(tmp_path / "all.html")
    with pytest.warns(RuntimeWarning, match="no tag 'absent'"):
        profile.save(tmp_path / "less.html", source=False, drop_tags=["tenant", "absent"])
    profile.diff(profile, tmp_path / "diff.html", source=False, drop_tags="tenant")
    assert_left_out(tmp_path)


@ruby_alone
@pytest.mark.usefixtures("tagged")
def test_ruby_leaves_out_source_and_tags(launch, interpreter, tmp_path):
    program = """
        profile = Inprof.load("out.inprof")
        profile.save("all.html")
        profile.save("less.html", source: false, drop_tags: %i[tenant absent])
        profile.diff(profile, output: "diff.html", source: false, drop_tags: "tenant")
        profile.diff(profile, output: "other.html", drop_tags: "mistyped")
    """
    said = launch([*interpreter.command, "-rinprof", "-e", program]).stderr
    assert "no tag 'absent'" in said and "no tag 'mistyped'" in said
    assert_left_out(tmp_path)
