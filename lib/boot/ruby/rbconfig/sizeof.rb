# frozen_string_literal: true

# Brings a Ruby that was started under inprof into the profile, or notes that it was missed.
#
# It is found through RUBYOPT, so any version may run it. It has the name of an inert library, since
# Ruby would die if a file of our own name were ever out of reach. It takes itself off the path.

$LOAD_PATH.delete(File.dirname(__dir__))
begin
  require "rbconfig/sizeof.so"
rescue LoadError
  # This is not CRuby.
end

# The gem is not activated, since a Gemfile may ask for another version of it, or for none.
installed_gem = lambda do
  homes = [*Gem.path, *Gem.default_path, *ENV.values_at("BUNDLER_ORIG_GEM_HOME", "BUNDLER_ORIG_GEM_PATH")]
  files = homes.compact.flat_map { |home| home.split(":") }.uniq.flat_map do |home|
    Dir.glob("specifications/inprof-[0-9]*.gemspec", base: home).map { |name| File.join(home, name) }
  end
  files.map { |file| Gem::Specification.load(file) }.compact.reject(&:missing_extensions?).max_by(&:version)
end

begin
  if ENV.key?("_INPROF_FAMILY")
    unless $LOAD_PATH.resolve_feature_path("inprof")
      spec = defined?(Gem) && installed_gem.call
      raise LoadError, "inprof is not installed there" unless spec

      $LOAD_PATH.concat(spec.full_require_paths)
    end
    require "inprof"
    Inprof.__send__(:join)
  end
rescue StandardError, ScriptError => e
  begin
    require "rbconfig"
    File.open(ENV.fetch("_INPROF_TREE"), File::WRONLY | File::APPEND | File::NOFOLLOW | File::NONBLOCK) do |tree|
      tree.write("#{Process.pid} #{RbConfig.ruby}: #{e.message.tr("\n", " ")}\n") if tree.size < 1 << 20
    end
  rescue StandardError
    # The sampling is over, or this user may not write there.
  end
end
