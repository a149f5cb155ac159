# frozen_string_literal: true

# TIMER: works under a tag after an exec that fails.

require_relative "../support"

Inprof.start("out.inprof", timer: ARGV[0], rate: 1000)
begin
  exec("/nowhere")
rescue Errno::ENOENT
  Inprof.tag(phase: "after") { burn_until_sampled }
end
