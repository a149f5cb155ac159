# frozen_string_literal: true

# Brings a Ruby that was started under inprof into the profile, or notes that it was missed.
#
# Any version may run it. It takes its directory off the load path, and out of RUBYOPT.

here = File.dirname(__FILE__).b
$LOAD_PATH.delete_if { |entry| entry.to_s.b == here }
options = ENV["RUBYOPT"].to_s.b
if options.sub!(%r{(\A| )-I\S+/_?boot/ruby -rrbconfig/sizeof(?= |\z)}, "")
  ENV["RUBYOPT"] = options.empty? ? nil : options
end

# The gem is not activated, since a Gemfile may ask for another version of it, or for none.
installed_gem = lambda do
  homes = [*Gem.path, *Gem.default_path, *ENV.values_at("BUNDLER_ORIG_GEM_HOME", "BUNDLER_ORIG_GEM_PATH")]
  files = homes.compact.flat_map { |home| home.split(":") }.uniq.flat_map do |home|
    Dir.glob("specifications/inprof-[0-9]*.gemspec", base: home).map { |name| File.join(home, name) }
  end
  files.map { |file| Gem::Specification.load(file) }.compact.reject(&:missing_extensions?).max_by(&:version)
end

# rubocop:disable Style/RedundantBegin -- Before 2.5, a block cannot rescue.
note_missed = lambda do |reason|
  begin
    require "rbconfig"
    # `inprof run --standby` writes no summary.
    next $stderr.write("inprof: cannot stand by in #{RbConfig.ruby}: #{reason}\n") if ENV["_INPROF_TREE"] == "-"

    File.open(ENV.fetch("_INPROF_TREE"), File::WRONLY | File::APPEND | File::NOFOLLOW | File::NONBLOCK) do |tree|
      tree.write("#{Process.pid} #{RbConfig.ruby}: #{reason.tr("\n", " ")}\n") if tree.size < 1 << 20
    end
  rescue StandardError, ScriptError
    # The sampling is over, or this user may not write there.
  end
end

join = lambda do
  begin
    unless $LOAD_PATH.resolve_feature_path("inprof")
      spec = defined?(Gem) && installed_gem.call
      raise LoadError, "inprof is not installed there" unless spec

      $LOAD_PATH.concat(spec.full_require_paths)
    end
    # First, so that a broken installation leaves no stand-in to hide a sound one that Bundler picks.
    require "inprof/native" unless defined?(Inprof::Frame)
    require "inprof"
    Inprof.__send__(:join)
  rescue StandardError, ScriptError => e
    note_missed.call(e.message)
  end
end
# rubocop:enable Style/RedundantBegin

is_main_script = ->(path) { path.to_s.b == Process.argv0.b }

if !ENV.key?("_INPROF_FAMILY")
  # The sampling is over.
elsif RUBY_ENGINE != "ruby" || RUBY_VERSION < "3.1"
  note_missed.call("it is #{RUBY_ENGINE} #{RUBY_VERSION}, and inprof needs CRuby 3.1 or later")
elsif Process.uid != Process.euid || Process.gid != Process.egid
  note_missed.call("it is setuid or setgid, so its environment cannot be trusted")
elsif Thread.main.backtrace_locations.any? { |frame| frame.lineno.positive? && is_main_script.call(frame.path) }
  join.call
else
  # By then every -r has been loaded, and Bundler's may be what puts inprof on the load path.
  compiling = TracePoint.new(:script_compiled) do |trace|
    next unless is_main_script.call(trace.instruction_sequence.path)

    trace.disable
    join.call
  end
  compiling.enable
  at_exit { join.call if compiling.enabled? } # A Ruby whose script is faulty has run all the same.
end
