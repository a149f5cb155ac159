"""Source is shown only from the revision that ran, and is found whatever its path."""

import json
import os
import subprocess

import pytest

from applicable import about_the_core, python_alone
from paths import COMMAND

pytestmark = pytest.mark.once

LANGUAGES = {
    "python": {
        "suffix": ".py",
        "file": "def work():\n    {}\n    {}\n",
        "hot": "x = sum(range(100_000))  # HOT",
        "program": """
import os, sys, time
while time.process_time() < 0.03: pass  # The kernel tells a process's start to 10 ms.
def load(path):
    with open(path) as file:
        exec(compile(file.read(), path, "exec"), globals())
for step in sys.argv[1:]:
    verb, *paths = step.split(",")
    if verb == "load": load(*paths)
    if verb == "move": os.rename(*paths)
    if verb == "cd": os.chdir(*paths)
    if verb == "chmod": os.chmod(*paths, 0o700)
    if verb == "require": import inprof
    if verb == "start": inprof.start(*paths, rate=1000)
    if verb == "work":
        goal = inprof.stats()["samples"] + 8
        while inprof.stats()["samples"] < goal: work()
""",
    },
    "ruby": {
        "suffix": ".rb",
        "file": "def work\n  {}\n  {}\nend\n",
        "hot": "x = 0; x += 1 while x < 100_000 # HOT",
        "program": """
ARGV.each do |step|
  verb, *paths = step.b.split(",")
  case verb
  when "load" then load(*paths)
  when "move" then File.rename(*paths)
  when "cd" then Dir.chdir(*paths)
  when "require" then require "inprof"
  when "start" then Inprof.start(*paths, rate: 1000)
  when "work"
    goal = Inprof.stats[:samples] + 8
    work while Inprof.stats[:samples] < goal
  end
end
""",
    },
}


class Project:
    """Has two revisions of a function, which differ in which of its lines is the hot one."""

    def __init__(self, language, command, launch, root):
        self.words, self.command, self.launch, self.root = (
            LANGUAGES[language],
            command,
            launch,
            root,
        )
        self.app = "app" + self.words["suffix"]
        self.first = self.words["file"].format(self.words["hot"], "y = 1  # COLD")
        self.second = self.words["file"].format("y = 1  # COLD", self.words["hot"])
        self.write("program" + self.words["suffix"], self.words["program"])

    def write(self, name, text):
        (self.root / name).parent.mkdir(exist_ok=True)
        (self.root / name).write_bytes(text.encode())

    def run(self, steps):
        self.launch([*self.command, "program" + self.words["suffix"], *steps.split()])

    def inprof(self, *arguments):
        return self.launch([COMMAND, *arguments]).stdout

    def listing(self, *arguments):
        return self.inprof("annotate", "--only", self.app, *(arguments or ["out.inprof"]))


@pytest.fixture
def project(interpreter, launch, tmp_path):
    return Project(interpreter.language, interpreter.command, launch, tmp_path)


def assert_shown(listing):
    assert "source file" not in listing
    assert "%" in next(line for line in listing.splitlines() if "HOT" in line)


def assert_withheld(listing):
    assert "differ" in listing and "work" in listing
    assert "HOT" not in listing and "COLD" not in listing


def test_only_the_same_content_is_shown_whatever_its_time(project, tmp_path):
    project.write(project.app, project.first)
    project.run(f"require load,{project.app} start,out.inprof work")
    project.inprof("export", "out.inprof", "--only", ".", "-o", "less.inprof")
    project.inprof("export", "less.inprof", "-o", "less.pb.gz")
    profiles = "out.inprof", "less.inprof", "less.pb.gz"

    project.write(project.app, "\ufeff" + project.first.replace("\n", "\r\n"))
    for profile in profiles:
        assert_shown(project.listing(profile))

    project.write(project.app, project.second)
    os.utime(tmp_path / project.app, (1, 1))
    for profile in profiles:
        assert_withheld(project.listing(profile))
    project.inprof("export", "out.inprof", "-o", "out.html")
    page = (tmp_path / "out.html").read_text()
    assert "differs from the one that ran" in page and "# HOT" not in page


@pytest.mark.parametrize("order", ["require load,{}", "load,{} require"])
def test_a_deploy_before_the_first_sample_is_not_taken_for_what_runs(project, order):
    project.write(project.app, project.first)
    project.write("new", project.second)
    project.run(f"{order.format(project.app)} move,new,{project.app} start,out.inprof work")
    assert_withheld(project.listing())


@python_alone  # Ruby names a file by its real path.
@pytest.mark.parametrize("order", ["require load,{}", "load,{} require"])
def test_a_link_that_has_moved_does_not_lead_to_what_runs(project, order, tmp_path):
    project.write("1/app.py", project.first)
    project.write("2/app.py", project.second)
    (tmp_path / "current").symlink_to("1")
    (tmp_path / "next").symlink_to("2")
    loading = order.format(tmp_path / "current/app.py")
    project.run(f"{loading} move,next,current start,out.inprof work")
    assert_withheld(project.listing())


@python_alone
@pytest.mark.parametrize(
    ("change", "check"),
    [
        ("chmod,code/live", assert_shown),
        ("move,code/live,code/0 move,code/2,code/live", assert_withheld),
    ],
)
def test_a_directory_on_the_way_matters_only_if_it_has_moved(project, change, check, tmp_path):
    (tmp_path / "code").mkdir()
    project.write("code/live/app.py", project.first)
    project.write("code/2/app.py", project.second)
    project.run(f"load,code/live/app.py {change} require start,out.inprof work")
    check(project.listing())


@python_alone
def test_a_file_that_the_shell_wrote_just_before_its_exec_is_shown(project, python):
    project.write("app.py", project.first)
    program = """
        import os, time
        ticks = int(open("/proc/self/stat").read().rpartition(")")[2].split()[19])
        boot = max(time.time() - time.clock_gettime(time.CLOCK_BOOTTIME) for _ in range(9))
        written = boot + ticks / os.sysconf("SC_CLK_TCK") + 0.015
        os.link("app.py", "linked")  # Such a file is judged by a time that can be set.
        os.utime("app.py", (written, written))
        from app import work
        import inprof
        with inprof.run("out.inprof", rate=1000):
            while inprof.stats()["samples"] < 8:
                work()
    """
    python(program)
    assert_shown(project.listing())


@python_alone
def test_following_loads_leaves_exec_as_it_was(python):
    python("forbidden = {exec}; import inprof; assert exec in forbidden")


def test_a_reloaded_file_is_shown_only_if_all_its_samples_are_of_one_revision(project):
    for before, check in ("", assert_shown), ("work", assert_withheld):
        project.write(project.app, project.first)
        project.write("new", project.second)
        load = f"load,{project.app}"
        project.run(f"require {load} start,out.inprof {before} move,new,{project.app} {load} work")
        check(project.listing())


@about_the_core
def test_merged_revisions_are_withheld_until_a_filter_parts_them(project):
    for name, text in ("1.inprof", project.first), ("2.inprof", project.second):
        project.write(project.app, text)
        project.run(f"require load,{project.app} start,{name} work")
    project.inprof("export", "1.inprof", "2.inprof", "-o", "out.inprof")
    assert_withheld(project.listing())
    (group,) = json.loads(project.inprof("report", "2.inprof", "--by", "pid", "--json"))["groups"]
    assert_shown(project.listing("out.inprof", "--tag", f"pid={group['value']}"))


def test_a_relative_path_that_is_not_utf8_is_found_from_anywhere(project, tmp_path):
    homes = [os.fsdecode(name) for name in (b"caf\xe9", b"caf\xe8", rb"caf\xE9")]
    for number, home in enumerate(homes):
        project.write(f"{home}/{project.app}", project.first.replace("HOT", f"HOT{number}"))
        output = tmp_path / f"{number}.inprof"
        project.run(f"require cd,{home} load,./{project.app} cd,/ start,{output} work")
    project.inprof("export", "0.inprof", "1.inprof", "2.inprof", "-o", "all.inprof")
    project.inprof("export", "all.inprof", "-o", "all.pb.gz")
    for profile in "all.inprof", "all.pb.gz":
        functions = json.loads(project.inprof("report", profile, "-n0", "--json"))["functions"]
        files = {each["file"] for each in functions if each["name"].endswith("work")}
        texts = r"caf\xE9", r"caf\xE8", r"caf\x5CxE9"
        assert files == {f"{tmp_path}/{text}/{project.app}" for text in texts}
        for number, home in enumerate(homes):
            listing = project.inprof("annotate", profile, "--only", home)
            assert f"HOT{number}" in listing and listing.count("HOT") == 1


SLOW_DISK = r"""
#include <dlfcn.h>
#include <string.h>
#include <unistd.h>
int creat(const char *path, unsigned mode);
int open(const char *path, int flags, int mode) {
    if (strstr(path, "/app.") && gettid() != getpid()) {
        close(creat("asked", 0644));
        for (;;) pause();
    }
    return ((int (*)(const char *, int, int))dlsym(RTLD_NEXT, "open"))(path, flags, mode);
}
"""


@python_alone
def test_a_disk_that_never_answers_holds_up_nothing(project, python, tmp_path):
    build = ["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / "slow.so"]
    subprocess.run(build, input=SLOW_DISK, text=True, check=True)
    project.write("app.py", project.first)
    os.mkfifo(tmp_path / "pipe.py")
    program = f"""
        import os, inprof
        from app import work
        exec(compile("def piped(): work()", "{tmp_path}/pipe.py", "exec"))
        inprof.start("out.inprof", rate=1000)
        while not os.path.exists("asked"):
            piped()
        goal = inprof.stats()["samples"] + 20
        while inprof.stats()["samples"] < goal:
            piped()
        stats = inprof.stop().stats
        assert stats["samples"] >= goal and stats["threads"] == 1, stats
    """
    preloaded = f"{os.environ.get('LD_PRELOAD', '')} {tmp_path}/slow.so"
    python(program, env={"LD_PRELOAD": preloaded})
    assert_shown(project.listing())


def test_a_template_is_shown_until_it_changes(interpreter, launch, tmp_path):
    (template := tmp_path / "page.erb").write_text("<h1>\n<p>HOT <%= work %></p>\n")
    if interpreter.language == "ruby":
        program = """
            def work = 100_000.times {}
            page = ERB.new(File.read("page.erb")).tap { _1.filename = "page.erb" }
            Inprof.run("out.inprof", rate: 1000) { page.result while Inprof.stats[:samples] < 8 }
        """
        launch([*interpreter.command, "-rinprof", "-rerb", "-e", program])
    else:
        program = """if True:
            import inprof
            code = compile("\\nsum(range(100_000))", "page.erb", "exec")
            with inprof.run("out.inprof", rate=1000):
                while inprof.stats()["samples"] < 8:
                    exec(code.replace(co_qualname="page.erb"), {})
        """
        launch([*interpreter.command, "-c", program])
    annotate = [COMMAND, "annotate", "out.inprof", "-n0"]
    assert "<p>HOT <%= work %></p>" in launch(annotate).stdout
    template.write_text("<h2>\n<p>HOT <%= work %></p>\n")
    listing = launch(annotate).stdout
    assert "differs" in listing and "HOT" not in listing
