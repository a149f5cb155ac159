# frozen_string_literal: true

# host.rb PROGRAM: warms the program up, then forks a subject for each order on standard input.

require "socket"
require_relative "inside"

TURN = 20_000_000

def now(clock = Process::CLOCK_MONOTONIC) = Process.clock_gettime(clock, :nanosecond)

def clocks = [now, now(Process::CLOCK_THREAD_CPUTIME_ID), Instruments.handler_nanoseconds]

def take_turn(piece, count) = count.times { piece.call }

def serve(order, piece, count)
  stop = Inside.start(order)
  driver = UNIXSocket.new("driver")
  while driver.read(1) == "t"
    before = clocks
    take_turn(piece, count)
    driver.write("#{clocks.zip(before).map { |after, start| after - start }.join(" ")}\n")
  end
  stop.call
  exit!(0)
end

piece = Programs.public_send(ARGV[0]).tap(&:call)
finish = now + (10 * TURN)
count = (1..).find { take_turn(piece, 1) && now > finish } / 10
$stdin.each_line { |order| fork { serve(order, piece, [count, 1].max) } }
