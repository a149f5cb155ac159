# frozen_string_literal: true

# Samples into out.inprof, and ends in the way that is named.

require "rbconfig"
require_relative "../support"

def receive(signal)
  Process.kill(signal, Process.pid)
  sleep 60
end

way = ARGV[0]
trap("INT", "DEFAULT")
if %w[block interrupted_block].include?(way)
  Inprof.run("out.inprof", rate: 1000) do
    burn_until_sampled
    receive("INT") unless way == "block"
  end
  exit
end

Inprof.start(way == "slice" ? "whole.inprof" : "out.inprof", rate: 1000)
burn_until_sampled
case way
when "slice" then Inprof.run("out.inprof") { burn_until_sampled }
when "stop" then Inprof.stop
when "stop_elsewhere" then Thread.new { Inprof.stop }.join
when "trap"
  trap("TERM") { exit }
  receive("TERM")
when "interrupt" then receive("INT")
when "kill" then receive("KILL")
when "exec" then exec(RbConfig.ruby, "-e", "0")
end
