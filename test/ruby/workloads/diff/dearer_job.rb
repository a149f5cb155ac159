# frozen_string_literal: true

# A job that parses in a child, and renders. It prints what a comparison of three runs says.

require_relative "../support"

def parse(factor) = burn(0.1 * factor)

def render(factor) = burn(0.1 * factor)

{ plain: [1, 1], one: [3, 1], all: [3, 3] }.each do |name, factors|
  Inprof.run("#{name}.inprof", rate: 1000) do
    Process.wait(fork { parse(factors[0]) })
    render(factors[1])
  end
end

plain = Inprof.load("plain.inprof")
dearer = Inprof.load("all.inprof")
puts plain.diff(dearer, per: :run, fail_over: "400%").lines[2]
begin
  plain.diff(dearer, fail_over: "20%")
rescue Inprof::Error => e
  puts e.message
end
