# frozen_string_literal: true

# A child becomes nobody, works, and forks a child of its own. Each prints what it counted.

require "json"
require_relative "../accounts"

def work(who)
  counted = count_tagged(Integer(ENV.fetch("SAMPLES_OF_WORK", "10")), who:)
  $stdout.syswrite("#{JSON.generate(who:, **counted)}\n")
end

Inprof.start(rate: 1000)
fork do
  Process::GID.change_privilege(65_534)
  Process::UID.change_privilege(65_534)
  fork { work("grandchild") }
  work("child")
  Process.wait
end
Process.wait
