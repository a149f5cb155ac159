# frozen_string_literal: true

ENV["MT_NO_PLUGINS"] = "1" # or an installed Rails would be loaded

require "minitest/autorun"
require "fileutils"
require "open3"
require "pathname"
require "tmpdir"
require_relative "workloads/support"

# Each test runs in an empty directory, and leaves nothing sampling.
class InprofTest < Minitest::Test
  LIBRARIES = %w[inprof inprof/native].map { |name| $LOAD_PATH.resolve_feature_path(name).last }
  SKIPS = File.expand_path("../skips.txt", __dir__)
  RUBY = [
    RbConfig.ruby, "-w", "--disable-gems", *RUBY_DESCRIPTION[/\+([YZ]JIT)/, 1]&.then { |jit| "--#{jit.downcase}" },
    "-I", File.dirname(LIBRARIES.first), "-I", File.dirname(LIBRARIES.last, 2),
    "-r", File.join(__dir__, "workloads", "support")
  ].freeze

  def setup
    @home = Dir.pwd
    Dir.chdir(@directory = Dir.mktmpdir)
  end

  # In CI, a test that did not run must not pass for one that did.
  def skip(reason)
    allowed = File.readlines(SKIPS, chomp: true).include?(reason)
    ENV["CI"] == "true" && !allowed ? flunk("skipped for a reason that is not in test/skips.txt: #{reason}") : super
  end

  def teardown
    Inprof.stop
    Dir.chdir(@home)
    FileUtils.remove_entry(@directory)
  end

  private

  # Runs source text in a new interpreter, with warnings on, and gives what it printed.
  def ruby(source, *arguments, status: 0, stderr: /\A\z/, env: {})
    File.write("program.rb", source)
    output, errors, result = Open3.capture3({ "RUBYOPT" => nil, **env }, *RUBY, "program.rb", *arguments)
    assert_equal status, result.exitstatus, "#{result}\n#{output}#{errors}"
    assert_match stderr, errors
    output
  end

  def assert_refused(error, message, &)
    assert_match message, assert_raises(error, &).message
  end

  def sampled(&) = Inprof.run(rate: 2000, &).samples.to_a

  def work(phase) = Inprof.tag(phase:) { burn_until_sampled }

  def phases(profile) = profile.samples.filter_map { |sample| sample.tags["phase"] }.uniq
end
