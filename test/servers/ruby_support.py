"""What the tests of Ruby's servers share. Their applications are in ruby/."""

import os
from pathlib import Path

from support import HOST, RATE, check_tags, check_workers, load

APPS = Path(__file__).parent / "ruby"
# RUBY_BIN points the tests at another Ruby, and so at other versions of the gems.
BIN = Path(os.environ.get("RUBY_BIN", Path(__file__).parents[2] / "build/ruby/3.1/bin")).absolute()
RUBY = BIN / "ruby"
RUN = (BIN / "inprof", "run", "--rate", RATE, "-o", "out.inprof", "--")
START = f'require "inprof"\nInprof.start("out.inprof", rate: {RATE})\n'
SINATRA_ROUTES = {name: f"/{name}/:id" for name in ("heavy", "medium", "light")}


def start_puma(serve, directory, app, config="", workers=0, launcher=(RUBY, "-S"), env=()):
    (directory / "puma.rb").write_text(f"threads 4, 4\nworkers {workers}\n{config}\n")
    options = ["-C", "puma.rb", "-b", f"tcp://{HOST}:{{port}}", "--pidfile", "puma.pid"]
    server = serve(*launcher, "puma", *options, APPS / app, env=env)
    return wait_for_boot(server, workers)


def wait_for_boot(server, workers, times=1):
    return server.wait_for_log("Use Ctrl-C to stop", times).wait_for_log(
        ") booted in", times * workers
    )


class Traffic:
    """Loads the routes of Work, and keeps what the server's own clocks say of them."""

    def __init__(self, routes):
        self.routes = routes
        self.marks = {f"Work.{name}": route for name, route in routes.items()}
        self.accounts = []

    def send(self, server, each=24):
        paths = [f"/{name}/{number}" for name in self.routes for number in range(each)]
        result = load(server.port, paths, clients=8)
        assert result.failures == []
        for path, body in result.bodies:
            pid, seconds = body.split()
            self.accounts.append((self.routes[path.split("/")[1]], int(pid), float(seconds)))
        return self

    def check(self, profile):
        judged = check_tags(profile.samples(), self.marks)
        check_workers(judged, self.accounts)
        assert {sample.tags["method"] for sample in judged} == {"GET"}
