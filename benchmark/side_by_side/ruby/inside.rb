# frozen_string_literal: true

require "json"
require_relative "../../instruments"
require_relative "programs"

# The profilers that run inside the process. Each returns what stops it, which leaves its profile in
# the working directory.
module Inside
  class << self
    # Its threads go to the second core, and the calling one to the first.
    def start(order)
      wanted = JSON.parse(order)
      Dir.chdir(wanted["directory"])
      move_to(wanted["cores"][1])
      send(wanted["tool"], wanted["rate"]).tap { move_to(wanted["cores"][0]) }
    end

    private

    def move_to(core)
      set_affinity = Fiddle::Function.new(Fiddle::Handle::DEFAULT["sched_setaffinity"], %i[int size_t voidp], :int)
      mask = ["#{"0" * core}1".ljust(1024, "0")].pack("b*")
      set_affinity.call(0, mask.bytesize, mask)
    end

    def none(_rate) = -> {}

    def empty(rate)
      raise "cannot arm the empty handler" if Instruments.start_empty_handler(rate).zero?

      -> { Instruments.stop_handler }
    end

    def inprof(rate, timer = :auto)
      require "inprof"
      Programs.define_singleton_method(:tag) { |route, &work| Inprof.tag(route:, &work) }
      Inprof.start(rate:, timer:, output: "recording/")
      -> { Inprof.stop }
    end

    def inprof_itimer(rate) = inprof(rate, :itimer)

    def stackprof(rate)
      require "stackprof"
      StackProf.start(mode: :cpu, raw: true, interval: 1_000_000 / rate)
      lambda do
        StackProf.stop
        results = StackProf.results
        File.write("log", "missed #{results[:missed_samples]} of #{results[:samples] + results[:missed_samples]}")
        File.open("out.folded", "w") { fold(results, _1) }
      end
    end

    def fold(results, out)
      raw = results[:raw]
      until raw.empty?
        names = raw.shift(raw.shift).map { results[:frames][_1][:name] }
        out.puts "#{names.join(";")} #{raw.shift}"
      end
    end
  end
end
