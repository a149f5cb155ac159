# frozen_string_literal: true

# Starts from the environment, or with `again` by a call, and goes on as relay.rb.

require "inprof"

ARGV.first == "again" ? ARGV.shift && Inprof.start : require("inprof/auto")
require_relative "relay"
