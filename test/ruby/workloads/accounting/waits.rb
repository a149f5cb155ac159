# frozen_string_literal: true

# Two threads compute, sleep, wait on a queue and block in a socket, by turns and at random. Prints
# the wall seconds of each kind, of the threads' whole lives, and of their queueing for a core.
#
# Usage: waits.rb SAMPLES

require "json"
require "socket"
require_relative "../support"

SAMPLES = Integer(ARGV[0])
ITEMS = Queue.new
REQUESTS = Queue.new
NEAR, FAR = UNIXSocket.pair

module Kinds
  def self.compute(seconds)
    finish = monotonic_time + seconds
    spin(200) while monotonic_time < finish
  end

  def self.sleep(seconds) = Kernel.sleep(seconds)

  def self.take(seconds)
    REQUESTS << [seconds, -> { ITEMS << nil }]
    ITEMS.pop
  end

  def self.receive(seconds)
    REQUESTS << [seconds, -> { FAR.write("x") }]
    NEAR.read(1)
  end
end

def queued_time = File.read("/proc/thread-self/schedstat").split[1].to_i / 1e9

def work(seed)
  Thread.current.name = "worker"
  pick = Random.new(seed)
  truth = Hash.new(0)
  born = monotonic_time
  queued = queued_time
  while Inprof.stats[:samples] < SAMPLES
    { compute: 0.002, sleep: 0.012, take: 0.006, receive: 0.003 }.each do |kind, most|
      seconds = pick.rand(most)
      Inprof.tag(kind:) do
        start = monotonic_time
        Kinds.public_send(kind, seconds)
        truth[kind] += monotonic_time - start
      end
    end
  end
  truth.merge(queued: queued_time - queued, life: monotonic_time - born)
end

go = Queue.new
older = Thread.new { go.pop && work(1) }
Thread.new { loop { REQUESTS.pop.then { |seconds, answer| sleep(seconds) && answer.call } } }
Thread.pass until older.stop?
Inprof.start(mode: :wall, rate: 1000)
Process::Sys.setuid(65_534) if Process.euid.zero?
go << true
truth = Thread.new { work(2) }.value.merge(older.value) { |_, one, other| one + other }
Inprof.stop
puts JSON.generate(truth)
