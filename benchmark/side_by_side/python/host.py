"""host.py PROGRAM: warms the program up, then forks a subject for each order on standard input."""

import os
import socket
import sys
import time

import inside
import programs

TURN = 0.02


def pieces_in_a_turn(piece: programs.Piece) -> int:
    start, count = time.perf_counter(), 0
    while time.perf_counter() < start + 10 * TURN:
        piece()
        count += 1
    return max(1, count // 10)


def clocks() -> list[int]:
    return [time.monotonic_ns(), time.thread_time_ns(), inside.INSTRUMENTS.handler_nanoseconds()]


def take_turn(piece: programs.Piece, count: int) -> None:
    for _ in range(count):
        piece()


def serve(order: str, piece: programs.Piece, count: int) -> None:
    with socket.socket(socket.AF_UNIX) as driver, inside.start(order):
        driver.connect("driver")
        while driver.recv(1) == b"t":
            before = clocks()
            take_turn(piece, count)
            spent = (now - then for now, then in zip(clocks(), before, strict=True))
            driver.sendall(b"%d %d %d\n" % tuple(spent))


def main() -> None:
    piece = getattr(programs, sys.argv[1])()
    piece()
    count = pieces_in_a_turn(piece)
    for order in sys.stdin:
        if os.fork() == 0:
            serve(order, piece, count)
            os._exit(0)


if __name__ == "__main__":
    main()
