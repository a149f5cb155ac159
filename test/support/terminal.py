"""A real terminal with a shell in it, on a tmux server of its own."""

import os
import re
import subprocess
import time


class Terminal:
    def __init__(self, directory, width=100, height=30):
        self.directory = directory
        environment = {k: v for k, v in os.environ.items() if not re.match("INPROF_|NO_COLOR", k)}
        environment |= {"LC_ALL": "C.UTF-8"}
        environment.pop("TMUX", None)
        self.environment = environment
        # Unlike bash, dash leaves the terminal's modes as a program has left them.
        shell = ["timeout", "--foreground", "-sHUP", "300", "env", "PS1=$ ", "dash", "-i"]
        self.tmux("new-session", "-d", "-x", width, "-y", height, *shell)
        self.tmux("set", "status", "off")
        self.resize(width, height)
        self.wait_for(r"\A\$")

    def tmux(self, *arguments):
        # A socket's path must be short, so it is a relative one.
        command = ["tmux", "-u", "-f", os.devnull, "-S", "tmux", *map(str, arguments)]
        return subprocess.check_output(
            command, cwd=self.directory, env=self.environment, encoding="utf-8", timeout=60
        )

    def close(self):
        self.tmux("kill-server")

    def resize(self, width, height):
        self.tmux("resize-window", "-x", width, "-y", height)

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def enter(self, line):
        self.tmux("send-keys", "-l", line, ";", "send-keys", "Enter")

    def ask(self, variables):
        return self.tmux("display", "-p", variables).strip()

    def text(self, *flags):
        return self.tmux("capture-pane", "-p", *flags)

    def wait_for(self, pattern, holds=lambda screen: True):
        """Gives the screen, once it matches and `holds`. Any one look may find it half drawn."""
        end = time.monotonic() + 60
        while not (re.search(pattern, screen := self.text(), re.MULTILINE) and holds(screen)):
            assert time.monotonic() < end, f"no {pattern!r}, or not as expected, in:\n{screen}"
            time.sleep(0.03)
        return screen

    def state(self):
        """All that a full-screen program has to put back. The shell must be at its prompt."""
        mark = time.monotonic_ns()
        self.enter(f"echo; echo {mark} $(stty -g | cksum)")
        pattern = rf"^{mark} (\d+)"
        modes = re.search(pattern, self.wait_for(pattern), re.MULTILINE)[1]
        return modes, self.ask("#{alternate_on} #{cursor_flag} #{wrap_flag}")
