# frozen_string_literal: true

# Serves the ERB page under Puma. /start and /stop work the profiler.

require_relative "inside"

def take_turn(render) = render.call

render = Programs.erb
stop = nil
run(lambda do |env|
  next [200, {}, [take_turn(render)]] if env["PATH_INFO"] == "/"

  env["PATH_INFO"] == "/start" ? stop = Inside.start(ENV.fetch("ORDER")) : stop.call
  [200, {}, [Process.pid.to_s]]
end)
