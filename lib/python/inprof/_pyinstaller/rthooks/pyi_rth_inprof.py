"""Brings a frozen program into its parent's profile, since it reads no sitecustomize."""


def _join_inprof() -> None:
    import contextlib
    import os

    if "_INPROF_FAMILY" in os.environ:
        with contextlib.suppress(Exception):
            from inprof._sampling import join

            join()


_join_inprof()
del _join_inprof
