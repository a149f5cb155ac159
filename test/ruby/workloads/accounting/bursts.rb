# frozen_string_literal: true

# STYLE SECONDS: serves requests of 0.5, 1 and 3 ms between sleeps, at the default rate.
#
# STYLE is loop, ids (a second tag that never repeats), threads, tasks (which are fibers), functions
# (which have no tags) or busy (which never sleeps). It prints each kind's seconds by the thread's
# own clock and by the profile.

require "json"
require_relative "../support"

MILLISECONDS = { "short" => 0.5, "medium" => 1, "long" => 3 }.freeze
TRUTH = Hash.new(0)
calibration = thread_time
spin(1_000_000)
TURNS = 1000 / (thread_time - calibration)
FINISH = monotonic_time + Float(ARGV[1])

def work(kind, part = 1)
  before = thread_time
  spin((MILLISECONDS[kind] * part * TURNS).to_i)
  TRUTH[kind] += thread_time - before
end

def short = work("short")

def medium = work("medium")

def long = work("long")

def request(kind) = Inprof.tag(route: kind) { work(kind) }

def pause = sleep(rand(0.001..0.006))

def each_kind
  yield MILLISECONDS.keys.sample while monotonic_time < FINISH
end

def client
  each_kind do |kind|
    Inprof.tag(route: kind) do
      work(kind, 0.25)
      Fiber.yield
      work(kind, 0.75)
    end
    Fiber.yield
  end
end

def serve_fibers
  fibers = Array.new(3) { Fiber.new { client } }
  while (fiber = fibers.select(&:alive?).sample)
    fiber.resume
    pause if rand(2).zero?
  end
end

def serve(style)
  each_kind do |kind|
    case style
    when "ids" then Inprof.tag(route: kind, id: rand(2**60).to_s) { work(kind) }
    when "threads" then Thread.new { request(kind) }.join
    when "functions" then send(kind)
    else request(kind)
    end
    pause unless style == "busy"
  end
end

def kind_of(sample)
  sample.tags["route"] || sample.stack.map { _1.name[/\w+\z/] }.find { MILLISECONDS.key?(_1) }
end

process = nil
profile = Inprof.run do
  start = Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID)
  ARGV[0] == "tasks" ? serve_fibers : serve(ARGV[0])
  process = Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID) - start
end
seen = Hash.new(0)
unseen = 0
profile.samples.each do |sample|
  seconds = sample.values[:cpu] / 1e9
  seen[kind_of(sample) || "other"] += seconds
  unseen += seconds if sample.stack.last.name == "(between ticks)"
end
puts JSON.generate(truth: TRUTH, seen:, unseen:, process:, stats: profile.stats)
