# frozen_string_literal: true

# Runs tagged work on the main thread, and differently tagged work on threads or in Ractors, some of which
# take over the native thread of a tagged one. Prints the process's CPU seconds.
#
# Usage: shared_threads.rb threads|ractors

require_relative "../support"

Warning[:experimental] = false

def on_main = burn(0.002)

def litter = Array.new(3000) { "text" * 10 }

# Before 4.0, Ruby crashes by itself when several Ractors make fibers at once.
USES_FIBERS = ARGV[0] == "threads" || RUBY_VERSION >= "4"

def elsewhere
  Inprof.tag(key: "elsewhere") do
    5.times { (USES_FIBERS ? Fiber.new { litter }.resume : litter) && sleep(0.0001) }
    Inprof.current_tags.fetch("key")
  end
end

Inprof.start("profiles/", rate: 10_000)
start = Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID)
Inprof.tag(key: "main") do
  40.times do
    Thread.new { elsewhere }.join
    others = Array.new(3) { ARGV[0] == "ractors" ? Ractor.new { elsewhere } : Thread.new { elsewhere } }
    on_main
    answers = others.map { |other| other.respond_to?(:value) ? other.value : other.take }
    raise "wrong tags: #{answers}" unless answers.uniq == ["elsewhere"]
  end
end
puts Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID) - start

# With M:N threads, Ruby 4.0 can crash by itself as it frees the VM under a thread that is still ending.
$stdout.flush
exit!(true) if ENV["RUBY_MN_THREADS"] == "1"
