# frozen_string_literal: true

module Inprof
  # Tells the core of the calls that it must prepare for, for which Ruby has no hook. They are wrapped
  # at the first start, and do nothing while nothing samples.
  module Guards
    # Any other fork is that of spawn or system, whose child is about to exec.
    module Forking
      def _fork
        Guards.forking(Native::FORK_TO_CONTINUE) { super }
      end

      def daemon(...)
        Guards.forking(Native::FORK_TO_SUCCEED) { super(...) }
      end
    end

    # The ways of leaving that run no finalizer.
    module Leaving
      def exec(...)
        Native.before_exec
        super(...)
      ensure
        Native.after_failed_exec
      end

      def exit!(*status)
        Native.before_exit(true) if status in [] | [Integer | true | false]
        super
      end
    end

    # Sampling must end before the program takes its signal.
    module Trapping
      def trap(signal, *command, &block)
        number = signal.is_a?(Integer) ? signal : Signal.list[signal.to_s.delete_prefix("SIG")]
        Native.before_signal_change(number) if number&.between?(1, 64) && (block || command.size == 1)
        super
      end
    end

    # Kernel's functions are private methods of every object too.
    module PrivateLeaving
      [Leaving, Trapping].each do |guard|
        guard.instance_methods.each { |name| private define_method(name, guard.instance_method(name)) }
      end
    end

    # The kernel keeps only 15 bytes of a thread's name.
    module Naming
      def name=(name)
        super
        Native.introduce(self)
      end
    end

    class << self
      def install
        return if @installed

        @installed = Object.new
        Process.singleton_class.prepend(Forking, Leaving)
        Kernel.singleton_class.prepend(Leaving, Trapping)
        Signal.singleton_class.prepend(Trapping)
        Kernel.prepend(PrivateLeaving)
        Thread.prepend(Naming)
        # Later than any at_exit block, in which minitest and Sinatra run the whole program.
        ObjectSpace.define_finalizer(@installed, method(:before_exit))
      end

      def exiting? = @exiting == true

      def forking(intent)
        parent = Process.pid
        Native.intend_fork(intent)
        yield
      ensure
        Native.intend_fork(Native::FORK_UNKNOWN)
        Native.after_fork if Process.pid != parent
      end

      private

      def before_exit(_id)
        @exiting = true
        Native.before_exit(false)
      end
    end
  end
  private_constant :Guards
end
