"""Times the opening of a page of 100,000 distinct stacks, beside speedscope with the same stacks.

Usage: python benchmark/page.py [STACKS]

It needs chromium, and the packages playwright and msgpack. speedscope is left out unless
`script/test viewers` has installed it.
"""

import base64
import random
import shutil
import statistics
import struct
import sys
import tempfile
import time
import zlib
from pathlib import Path

import msgpack
from playwright.sync_api import sync_playwright

import inprof

ROOT = Path(__file__).resolve().parent.parent
SPEEDSCOPE = ROOT / "build/tools/npm/node_modules/speedscope/dist/release/index.html"
FUNCTIONS, ROUTES, USERS, ROUNDS = 5000, 40, 2000, 5
START = 1_700_000_000_000_000
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
]

# Each viewer changes the title as it shows a profile. Two frames later, that has been painted.
WATCH_TITLE = """
window.painted = new Promise((resolve, reject) => {
  setTimeout(() => reject(new Error("no profile was shown within a minute")), 60000);
  const nextFrame = (action) => requestAnimationFrame(action);
  const look = () => / (· inprof|- speedscope)$/.test(document.title)
    ? nextFrame(() => nextFrame(() => resolve(performance.now()))) : setTimeout(look, 2);
  look();
});
"""
TIME_CLICK = """(button) => new Promise((resolve) => {
  const began = performance.now();
  button.click();
  requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - began)));
})"""


def block(body):
    packed = msgpack.packb({"time": START, **body})
    return (
        b"\x95\xa6inprof\x01"
        + struct.pack(">BIBI", 0xCE, len(packed), 0xCE, zlib.crc32(packed))
        + packed
    )


def make_stacks(count, pick):
    """Each leaves an earlier one at a random depth, so about half of its frames are its own."""
    triples, paths, known = [], [[]], {}
    while len(paths) <= count:
        path, made = pick.choice(paths)[: pick.randrange(1, 29)], len(known)
        for _ in range(len(path), pick.randrange(29, 32)):
            frame = (path[-1] if path else 0, pick.randrange(FUNCTIONS) + 1)
            if frame not in known:
                known[frame] = len(known) + 1
                triples += [*frame, 11]
            path.append(known[frame])
        if len(known) > made:
            paths.append(path)
    return triples, [path[-1] for path in paths[1:]]


def write_recording(path, count):
    pick = random.Random(1)
    triples, leaves = make_stacks(count, pick)
    places = ["/srv/shop", "/srv/venv/lib/python3.13/site-packages/web"]
    functions = [
        [f"module{i % 200}.function{i}", f"{places[i % 2]}/module{i % 200}.py", 10]
        for i in range(FUNCTIONS)
    ]
    samples = [
        number for leaf in leaves for number in (10_000, 1, leaf, pick.randrange(USERS) + 1, 10_000)
    ]
    process = {
        "id": "0" * 16,
        "pid": 1,
        "start": START,
        "mode": "cpu",
        "timer": "perf",
        "rate": 100,
    }
    path.write_bytes(
        block(
            {
                "process": process,
                "time": START + count * 10_000,
                "functions": functions,
                "stacks": triples,
                "tags": [{"route": f"/{i % ROUTES}", "user": str(i)} for i in range(USERS)],
                "threads": [[1, 1, "main"]],
                "samples": samples,
            }
        )
    )
    return len(triples) // 3


def time_viewer(browser, url, count, buttons=()):
    """The milliseconds of each round: to the first paint, then to the one after each click."""
    rounds = []
    for _ in range(count):
        with browser.new_page(viewport={"width": 1400, "height": 900}, offline=True) as page:
            page.add_init_script(WATCH_TITLE)
            page.goto(url, timeout=120_000)
            opening = page.evaluate("window.painted")
            clicks = [page.locator(button).first.evaluate(TIME_CLICK) for button in buttons]
            rounds.append([opening, *clicks])
    return zip(*rounds, strict=True)


def print_times(title, times):
    print(f"{title:38}{statistics.median(times):7,.0f} ms ({min(times):,.0f} to {max(times):,.0f})")


def measure(browser, directory, count):
    nodes = write_recording(directory / "big.inprof", count)
    profile = inprof.load(directory / "big.inprof")
    assert profile.stats["samples"] == count
    print(f"{count:,} stacks of about 30 frames, {nodes:,} nodes; the median of {ROUNDS}")
    page, began = directory / "big.html", time.perf_counter()
    profile.save(page)
    print(f"the page: {page.stat().st_size / 1e6:.1f} MB in {time.perf_counter() - began:.2f} s")
    buttons = {"  invert": "#inverted", "  my code only": "#own-only", "  filter": ".value"}
    times = time_viewer(browser, page.as_uri(), ROUNDS, buttons.values())
    for title, each in zip(["the page, to first paint", *buttons], times, strict=True):
        print_times(title, each)
    if not SPEEDSCOPE.exists():
        return
    # This is how speedscope's own command hands it a file.
    profile.save(directory / "big.speedscope.json")
    encoded = base64.b64encode((directory / "big.speedscope.json").read_bytes()).decode()
    script = directory / "big.js"
    script.write_text(f'speedscope.loadFileFromBase64("big.speedscope.json", "{encoded}")')
    (each,) = time_viewer(browser, f"{SPEEDSCOPE.as_uri()}#localProfilePath={script}", 1)
    print(f"{'speedscope, to first paint, once':38}{each[0]:7,.0f} ms")


def main():
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 100_000
    with tempfile.TemporaryDirectory() as directory, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        measure(browser, Path(directory), count)


if __name__ == "__main__":
    main()
