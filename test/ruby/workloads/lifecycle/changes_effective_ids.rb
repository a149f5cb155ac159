# frozen_string_literal: true

# Runs its arguments as a command while its effective user is nobody, and again as root.

require "inprof/auto"

%i[euid= egid=].product([65_534, 0]).each do |change, number|
  Process.public_send(change, number)
  system(*ARGV, exception: true)
end
