# frozen_string_literal: true

# FILE USER [standby|OUTPUT]: as that user, runs code that claims to be the method `work` of FILE.
# With a third argument it prints its pid and works until it is killed.

require_relative "../support"

FILE, USER, STANDBY = ARGV

def toil = STANDBY ? loop { spin(1000) } : burn_until_sampled

Object.class_eval("def work\n  toil\nend\n", FILE, 1) # rubocop:disable Style/EvalWithLocation
if STANDBY == "standby"
  Inprof.start(standby: true)
elsif STANDBY
  Inprof.start(STANDBY)
end
Process.groups = []
Process::GID.change_privilege(Integer(USER))
Process::UID.change_privilege(Integer(USER))
$stdout.syswrite("#{Process.pid}\n")
Inprof.tag(tenant: "#{"ACME".downcase}-corp", route: "/cart") { work }
