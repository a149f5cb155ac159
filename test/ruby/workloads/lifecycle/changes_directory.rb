# frozen_string_literal: true

# [OUTPUT]: starts, and ends in another directory.

require "inprof"

Inprof.start(*ARGV)
Dir.chdir("elsewhere")
