# frozen_string_literal: true

# Goes through 4 million tag values and 100,000 classes, each used once, and prints how many KiB its
# anonymous memory grew after the first quarter. The live file is left out: its size is fixed, but
# its pages come into use one by one.
#
#   churn.rb [RATE]
#
# Without a rate it does not even load inprof.
# The evaluated code passes no keyword, since Ruby 3.1 itself leaks memory for each call site that does.

if ARGV.empty?
  def tagged(id) = yield(id.to_s)
else
  require "inprof"
  Inprof.start(rate: Integer(ARGV[0]))

  def tagged(id, &) = Inprof.tag(request: id, &)
end

def churn(quarter)
  25_000.times do |number|
    handler = Class.new
    handler.class_eval("def call(id) = 40.times { tagged(id + _1) { nil } }", __FILE__, __LINE__)
    handler.new.call(((quarter * 25_000) + number) * 40)
  end
  GC.start
  Integer(File.read("/proc/self/status")[/RssAnon:\s*(\d+)/, 1])
end

sizes = Array.new(4) { churn(_1) }
puts sizes.last - sizes.first
Inprof.stop unless ARGV.empty?
