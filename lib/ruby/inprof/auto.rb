# frozen_string_literal: true

# Starts inprof with the options in the INPROF_* variables, unless it is running.

require_relative "../inprof"

Inprof.start unless Inprof.running?
