# frozen_string_literal: true

# Records 300 steps, which take far more than max_size.

require_relative "../support"

Inprof.start("out/", rate: 1000, max_size: "64KiB")
300.times do |step|
  Inprof.tag(step:, padding: format("%01000d", step)) { burn(0.003) || burn_until_sampled(1) }
  Inprof.snapshot if (step % 10).zero?
end
