# frozen_string_literal: true

# A child becomes nobody, works, and forks a child of its own.

require_relative "support"

Inprof.start(rate: 1000)
fork do
  Process::GID.change_privilege(65_534)
  Process::UID.change_privilege(65_534)
  fork { Inprof.tag(who: "grandchild") { burn(0.2) } }
  Inprof.tag(who: "child") { burn(0.2) }
  Process.wait
end
Process.wait
