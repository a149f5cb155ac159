"""conda_create.py CACHE PREFIX SPEC...: makes a conda environment where micromamba is absent."""

import asyncio
import sys
from pathlib import Path

import rattler


async def create(cache: Path, prefix: str, specs: list[str]) -> None:
    records = await rattler.solve(
        ["conda-forge"],
        specs,
        gateway=rattler.Gateway(cache_dir=cache / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=cache / "packages", show_progress=False)


if __name__ == "__main__":
    try:
        asyncio.run(create(Path(sys.argv[1]).resolve(), sys.argv[2], sys.argv[3:]))
    except Exception as error:  # Rattler's errors share no base class.
        sys.exit(f"conda-forge: {error}")
