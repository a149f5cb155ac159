# frozen_string_literal: true

# MOMENT: from that moment on no file may grow. Prints the error on stderr.

require_relative "../support"

def at(moment)
  Process.setrlimit(:FSIZE, 1) if moment == ARGV[0]
end

trap("XFSZ", "SYSTEM_DEFAULT")
begin
  at("start")
  Inprof.start("out.pb.gz")
  burn(0.03)
  at("stop")
  profile = Inprof.stop
  at("save")
  profile.save("saved.inprof")
  Inprof.start("last.inprof")
  at("exit")
rescue Inprof::Error => e
  warn e.message
end
