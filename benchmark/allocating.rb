# frozen_string_literal: true

# off|on|standby|LIBRARY: prints the CPU seconds of work that does little but allocate, for modes.py.

require "fiddle"
require "inprof"
require "json"

ROWS = JSON.generate(Array.new(200) { { id: _1 + 1000, name: "item #{_1}", tags: %w[a1 b2] } })

def work = JSON.parse(ROWS).each { |row| row["label"] = "#{row["name"]}: #{row["id"] * 3}".split }

def cpu_time = Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID)

if %w[on standby].include?(ARGV[0])
  Inprof.start(mode: :alloc, standby: ARGV[0] == "standby")
elsif ARGV[0] != "off"
  LIBRARY = Fiddle.dlopen(ARGV[0])
  Fiddle::Function.new(LIBRARY["hook"], [], :void, need_gvl: true).call
end
start = cpu_time
500.times { work }
puts cpu_time - start
Inprof.stop
