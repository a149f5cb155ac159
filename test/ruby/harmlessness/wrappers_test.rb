# frozen_string_literal: true

require "test_helper"

# The methods that inprof wraps behave as before.
class WrappersTest < InprofTest
  CALLS = <<~RUBY
    def outcome
      yield.inspect
    rescue StandardError => e
      "\#{e.class}: \#{e.message.sub(/ for .*/m, "")}"
    end

    def outcomes
      [
        -> { [Object.new, Kernel, Process, Signal].product(%i[exec exit! trap daemon _fork]).map { _1.respond_to?(_2) } },
        -> { %i[exec exit! trap].map { Object.private_method_defined?(_1) } },
        -> { exec }, -> { exec("/nowhere") }, -> { Process.exec("true", bad: 1) }, -> { Kernel.exec("true", chdir: "/no") },
        -> { exit!("1") }, -> { exit!(nil) }, -> { exit!(1, 2) }, -> { Process.exit!(1 << 40) },
        -> { trap }, -> { trap("PROF") }, -> { trap("NONE") {} }, -> { trap(nil) {} }, -> { trap(1 << 40) {} },
        -> { trap("SEGV") {} }, -> { trap(BasicObject.new) {} }, -> { Kernel.trap("PROF", 1, 2) },
        -> { trap("USR1", "IGNORE").then { Signal.trap("USR1", _1) } },
        -> { Process._fork(1) }, -> { Process.daemon(1, 2, 3) },
        -> { Thread.current.public_send(:name=, "a") }, -> { Thread.current.name = 1 },
        -> { Fiber.new }, -> { Fiber.new(bad: 1) {} }, -> { Fiber.new(blocking: true) { |*a| [a, Fiber.blocking?] }.resume(1, 2) },
        -> { Class.new(Fiber) { def initialize(a) = super() { a } }.new(1).resume }
      ].map { outcome(&_1) }
    end
  RUBY

  def test_results_and_errors_are_the_same
    before, after = ruby(<<~RUBY).split("--\n")
      #{CALLS}
      puts outcomes, "--"
      Inprof.start
      puts outcomes
      abort "sampling ended" unless Inprof.running? && Inprof.stop
    RUBY
    assert_equal before, after
  end

  def test_they_are_the_same_in_a_ractor
    before, after = ruby(<<~RUBY).split("--\n")
      #{CALLS}
      Warning[:experimental] = false
      def in_ractor = Ractor.new { outcomes }.then { _1.respond_to?(:value) ? _1.value : _1.take }
      puts in_ractor, "--"
      Inprof.run { puts in_ractor }
    RUBY
    assert_equal before, after
  end

  def test_blocks_and_keywords_arrive
    assert_equal "trapped\n/ a\n", ruby(<<~RUBY)
      $stdout.sync = true
      Inprof.start("out/")
      trap("USR1") { puts "trapped" }
      Process.kill("USR1", Process.pid)
      exec({ "A" => "a" }, "echo $PWD $A", chdir: "/")
    RUBY
  end

  def test_exit_bang_saves_with_any_status_that_it_takes
    { "" => 1, "true" => 0, "2.5" => 2 }.each do |argument, status|
      ruby("Inprof.start('#{status}.inprof'); exit!(#{argument})", status:)
      assert_path_exists "#{status}.inprof"
    end
  end

  def test_a_delegator_that_is_loaded_later_still_reaches_them
    assert_equal "\"DEFAULT\"\n", ruby(<<~RUBY, status: 3)
      $stdout.sync = true
      Inprof.start("out/")
      require "delegate"
      Class.new(SimpleDelegator) { def leave = p(trap("USR1") {}) && exit!(3) }.new(1).leave
    RUBY
  end

  def test_they_can_be_chained_with_an_alias
    assert_equal "chained\nchained\nfalse\n", ruby(<<~RUBY, stderr: /\Ainprof: .*SIGPROF.*\n\z/)
      Inprof.start
      [Kernel, Signal.singleton_class].each do |owner|
        owner.class_eval do
          alias_method :plain_trap, :trap
          remove_method :trap
          def trap(...) = puts("chained") || plain_trap(...)
        end
      end
      trap("USR1") {}
      Signal.trap("PROF") {}
      p Inprof.running?
      Inprof.stop
    RUBY
  end

  def test_fiber_new_can_be_chained_with_an_alias
    assert_equal "chained\n[\"a\"]\n", ruby(<<~RUBY)
      $VERBOSE = nil
      class Fiber
        alias plain_initialize initialize
        def initialize(...) = (@seen = @seen ? abort("it recurses") : puts("chained") || true) && plain_initialize(...)
      end
      p Inprof.tag(a: 1) { Fiber.new { Inprof.current_tags.keys } }.resume
    RUBY
  end

  def test_modules_that_were_prepended_earlier_run_once
    assert_equal "prepended\nprepended\nfalse\n", ruby(<<~RUBY, stderr: /\Ainprof: .*SIGPROF.*\n\z/)
      [Kernel, Signal.singleton_class].each { _1.prepend(Module.new { def trap(...) = puts("prepended") || super }) }
      Inprof.start
      Signal.trap("USR1") {}
      trap("PROF") {}
      p Inprof.running?
      Inprof.stop
    RUBY
  end

  # As minitest's `stub` does it.
  def test_they_can_be_stubbed_and_restored
    assert_equal "stub\nErrno::ENOENT\n", ruby(<<~RUBY)
      Inprof.start("out/")
      Kernel.singleton_class.alias_method :saved, :exec
      Kernel.singleton_class.undef_method :exec
      Kernel.define_singleton_method(:exec) { |*| "stub" }
      puts Kernel.exec("/nowhere")
      Kernel.singleton_class.undef_method :exec
      Kernel.singleton_class.alias_method :exec, :saved
      p((Kernel.exec("/nowhere") rescue $!.class))
    RUBY
  end
end
