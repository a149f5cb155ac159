# frozen_string_literal: true

# Switches tags every 20 microseconds. `spin_KEY` runs only inside `block_KEY`, under key=KEY.
#
# Usage: switching_tags.rb SAMPLES fibers|reused
#        switching_tags.rb ROUNDS fibers step
#
# With `fibers`, four threads each interleave three fibers. With `reused`, short threads follow one
# another, and every other one is killed inside its block.

require_relative "../stepping"

COUNT = Integer(ARGV[0])
STEPPING = ARGV.size > 2
LEAST_ROUNDS = 30 # of each thread, so that none goes unseen

# A module of generated methods.
module Tagged
  KEYS = Array.new(12) { |owner| ["#{owner}a", "#{owner}b"] }.freeze

  KEYS.flatten.each do |key|
    module_eval <<~RUBY, __FILE__, __LINE__ + 1 # rubocop:disable Style/DocumentDynamicEvalDefinition
      def self.spin_#{key}
        finish = monotonic_time + 10e-6
        nil while monotonic_time < finish
      end

      def self.block_#{key}
        Inprof.tag(key: "#{key}") do
          spin_#{key}
          yield
          spin_#{key}
        end
      end
    RUBY
  end
end

def done? = Inprof.stats[:samples] >= COUNT

def fibers_of(owners)
  owners.map do |keys|
    names = keys.map { |key| :"block_#{key}" }
    Fiber.new { loop { names.each { |name| Tagged.send(name) { 3.times { Fiber.yield } } } } }
  end
end

def interleave(owners)
  fibers = fibers_of(owners)
  (1..).each do |round|
    break if round > LEAST_ROUNDS && done?

    resume(fibers, 60)
    Thread.pass
  end
end

def resume(fibers, rounds) = rounds.times { fibers.each(&:resume) }

def follow_one_another
  Tagged::KEYS.flatten.cycle.with_index do |key, turn|
    break if done?

    Thread.new do
      10.times { Tagged.send(:"block_#{key}") { nil } }
      Tagged.send(:"block_#{key}") { Thread.current.kill if turn.even? }
    end.join
  end
end

if STEPPING
  fibers = fibers_of(Tagged::KEYS.first(2))
  step_through(25_000) { resume(fibers, COUNT) }
  exit
end
Inprof.start("profiles/", rate: 10_000)
if ARGV[1] == "fibers"
  Tagged::KEYS.each_slice(3).map { |owners| Thread.new { interleave(owners) } }.each(&:join)
else
  follow_one_another
end
