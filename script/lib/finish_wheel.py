"""finish_wheel.py WHEEL CONDA_PREFIX DIRECTORY: completes what auditwheel has repaired.

It adds the notices of the libraries that are bundled, and takes out the paths of this build.
"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path


def notice_of(package: dict[str, str]) -> str:
    info = Path(package["extracted_package_dir"], "info")
    texts = sorted(path for path in (info / "licenses").rglob("*") if path.is_file())
    if not texts:
        sys.exit(f"{package['name']} has no licence text to ship")
    home = json.loads((info / "about.json").read_text()).get("home", "")
    head = f"{package['name']} {package['version']}, as conda-forge builds it: {package['license']}"
    return "\n\n".join([f"{head}\nSource: {home}", *(p.read_text(errors="replace") for p in texts)])


def add_notices(top: Path, prefix: Path) -> None:
    packages = [json.loads(path.read_text()) for path in prefix.glob("conda-meta/*.json")]
    owners = {Path(file).name: package for package in packages for file in package["files"]}
    bundled = [re.sub(r"-[0-9a-f]{8}\.", ".", path.name) for path in top.glob("inprof.libs/*")]
    (licences,) = top.glob("*.dist-info/licenses")
    (licences / "bundled").mkdir()
    for package in (owners[name] for name in [*bundled, "libz.a"]):
        (licences / "bundled" / f"{package['name']}.txt").write_text(notice_of(package))
    msgpack = next(Path("/usr/share/doc").glob("libmsgpack*-dev/copyright"))
    (licences / "bundled" / "msgpack-c.txt").write_bytes(msgpack.read_bytes())


def drop_build_paths(top: Path) -> None:
    for path in top.rglob("*"):
        if not path.is_file() or not path.read_bytes().startswith(b"\x7fELF"):
            continue
        entries = subprocess.check_output(["patchelf", "--print-rpath", path], text=True).split()
        entries = entries[0].split(":") if entries else []
        kept = [entry for entry in entries if entry.startswith("$ORIGIN")]
        if kept != entries:
            change = (
                ["--force-rpath", "--set-rpath", ":".join(kept)] if kept else ["--remove-rpath"]
            )
            subprocess.run(["patchelf", *change, path], check=True)


if __name__ == "__main__":
    wheel, prefix, directory = sys.argv[1:]
    tool = [sys.executable, "-m", "wheel"]
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run([*tool, "unpack", "-d", scratch, wheel], check=True, capture_output=True)
        (unpacked,) = Path(scratch).iterdir()
        add_notices(unpacked, Path(prefix))
        drop_build_paths(unpacked)
        subprocess.run([*tool, "pack", "-d", directory, unpacked], check=True, capture_output=True)
