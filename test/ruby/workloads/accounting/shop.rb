# frozen_string_literal: true

# Serves requests that parse, render and wait, in the modes that the arguments name. A forked child
# serves as many and is killed. Each prints the seconds that it waited.

require "erb"
require "json"
require_relative "../support"

REQUESTS = 10
ORDER = JSON.generate(Array.new(500) { { name: "<item #{_1}>", sizes: [_1, _1 + 1000] } })
PAGE = ERB.new("<% items.each do |item| %><li><%= ERB::Util.h(item['name']) %> <%= item['sizes'] %></li><% end %>")

def parse = JSON.parse(ORDER)

def render(items) = PAGE.result_with_hash(items:)

def query
  start = Process.clock_gettime(Process::CLOCK_MONOTONIC)
  sleep 0.03
  Process.clock_gettime(Process::CLOCK_MONOTONIC) - start
end

def serve
  waits = Inprof.tag(route: "/cart") { Array.new(REQUESTS) { query.tap { render(parse) } } }
  Inprof.snapshot # A killed process would lose its latest waits.
  $stdout.syswrite("#{waits.sum}\n")
end

Inprof.start("profiles/", mode: ARGV.map(&:to_sym), alloc_interval: 16, rate: 500)
fork do
  serve
  Process.kill(:KILL, Process.pid)
end
serve
Process.wait
Inprof.stop
