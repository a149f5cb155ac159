# frozen_string_literal: true

require "test_helper"

class ProcessTest < InprofTest
  def test_every_kind_of_fork_is_sampled
    ruby(<<~RUBY)
      def child(phase) = Inprof.tag(phase:) { burn_until_sampled }.then { exit!(true) }
      Inprof.start("out.inprof", rate: 2000)
      Process.wait(fork { child("fork") })
      Process.wait(Process.fork || child("Process.fork"))
      (IO.popen("-") || child("popen")).close
      Thread.new { Process.wait(fork { child("thread") }) }.join
      Fiber.new { Process.wait(fork { child("fiber") }) }.resume
    RUBY
    assert_equal %w[fork Process.fork popen thread fiber], phases(Inprof.load("out.inprof"))
  end

  # The daemon keeps the pipes, so `ruby` waits for it.
  def test_a_daemon_takes_over_the_output
    assert_equal "0\n", ruby(<<~RUBY)
      Inprof.start("out.inprof", rate: 2000)
      Inprof.tag(phase: "before") { burn_until_sampled }
      p Process.daemon(false, true)
      Inprof.tag(phase: "daemon") { burn_until_sampled }
    RUBY
    assert_equal %w[out.inprof program.rb], Dir.children(".").sort
    profile = Inprof.load("out.inprof")
    assert_equal %w[before daemon], phases(profile)
    names = profile.samples.select { |sample| sample.tags["phase"] }.map { |sample| sample.stack.first.name }
    assert_equal ["<main>"], names.uniq
  end

  def test_exit_hooks_are_sampled_whenever_they_were_set
    ruby(<<~RUBY, status: 3)
      def work(phase) = Inprof.tag(phase:) { burn_until_sampled }
      at_exit { work("earlier") }
      Inprof.start("out.inprof", rate: 2000)
      at_exit { work("later").then { at_exit { work("nested") } } }
      exit 3
    RUBY
    assert_equal %w[later nested earlier], phases(Inprof.load("out.inprof"))
  end

  def test_an_exit_hook_can_start
    ruby('at_exit { Inprof.start("out.inprof", rate: 2000) || Inprof.tag(phase: "hook") { burn_until_sampled } }')
    assert_equal %w[hook], phases(Inprof.load("out.inprof"))
  end

  def test_an_exit_hook_can_stop
    assert_equal "Inprof::Profile\n", ruby("at_exit { p Inprof.stop.class }; Inprof.start")
    assert_equal %w[program.rb], Dir.children(".")
  end

  def test_a_trap_can_start_and_stop
    assert_equal "Inprof::Profile\n", ruby(<<~RUBY)
      trap("USR1") { Inprof.running? ? p(Inprof.stop.class) : Inprof.start }
      2.times { Process.kill("USR1", Process.pid) }
    RUBY
  end

  def test_a_trap_on_the_signal_ends_the_sampling_until_it_is_removed
    assert_equal "false\n" * 4, ruby(<<~RUBY, stderr: /\A(inprof: .*SIGPROF.*\n){4}\z/)
      ["PROF", :SIGPROF, Signal.list["PROF"], Struct.new(:to_str).new("PROF")].each do |signal|
        Inprof.start(rate: 10_000)
        previous = trap(signal) { abort "a sample reached the trap" }
        p Inprof.running?
        Inprof.stop
        trap(signal, previous)
      end
    RUBY
  end
end
