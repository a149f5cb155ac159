# frozen_string_literal: true

# Starts as the environment says, then runs each line of its input and prints the value as JSON.

require "json"
require_relative "../support"

def work(route) = Inprof.tag(route:) { 2.times { burn_until_sampled } }

$stdout.sync = true
Inprof.start
$stdin.each_line { puts JSON.generate(eval(_1)) } # rubocop:disable Security/Eval
