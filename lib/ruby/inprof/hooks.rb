# frozen_string_literal: true

module Inprof
  # Tells the core of the calls that it must prepare for, for which Ruby has no hook. They are wrapped
  # at the first start, and do nothing while nothing samples.
  module Hooks
    # Ruby means +_fork+ to be prepended to. Any other fork is that of spawn or system, whose child is
    # about to exec.
    module Forking
      def _fork(*)
        Hooks.forking(Native::FORK_TO_CONTINUE) { super }
      end
    end

    # Before 3.3, Ruby crashes if a Ractor begins while allocations are hooked.
    module Ractors
      def new(...)
        Native.before_ractor
        super
      end
    end

    USER_CHANGES = {
      Process.singleton_class => %i[euid=],
      Process::UID.singleton_class => %i[change_privilege grant_privilege eid=],
      Process::Sys.singleton_class => %i[setuid seteuid setreuid setresuid]
    }.freeze

    # Each takes the place of the method of its name. Prepended, they would recurse without end under
    # Delegator, and under whatever aliases them, as minitest's +stub+ does.
    module Wrappers
      # A new fiber gets its creator's tags.
      def initialize(...)
        without_inprof_initialize(...)
        Native.inherit_tags(self)
      end

      def daemon(...)
        Hooks.forking(Native::FORK_TO_SUCCEED) { without_inprof_daemon(...) }
      end

      def exec(...)
        Native.before_exec
        without_inprof_exec(...)
      ensure
        Native.after_failed_exec
      end

      # It runs no finalizer.
      def exit!(*status)
        Native.before_abrupt_exit(status.fetch(0, false)) if status.size <= 1
        without_inprof_exit!(*status)
      end

      # Sampling must end before the program takes its signal.
      def trap(*arguments, &block)
        number = Hooks.signal_number(arguments.first)
        Native.before_signal_change(number) if number && (arguments.size == 2 || (arguments.size == 1 && block))
        without_inprof_trap(*arguments, &block)
      end

      # The kernel keeps only 15 bytes of a thread's name.
      def name=(name)
        __send__(:without_inprof_name=, name).tap { Native.register_thread(self) }
      end

      # The effective user is the only argument, or else the second.
      USER_CHANGES.values.flatten.each do |name|
        define_method(name) do |*ids|
          Native.before_user_change(Hooks.user_id(ids[1] || ids[0]))
          __send__(:"without_inprof_#{name}", *ids).tap { Native.after_user_change }
        end
      end
    end

    WRAPPED = {
      Kernel => %i[exec exit! trap], Kernel.singleton_class => %i[exec exit! trap],
      Process => %i[daemon], Process.singleton_class => %i[daemon exec exit!],
      Signal => %i[trap], Signal.singleton_class => %i[trap],
      Thread => %i[name=]
    }.freeze

    class << self
      # An exception may interrupt this anywhere, and another thread may be in it too. So each step leaves the
      # methods working, and may be repeated, and the next call goes on with those that are left.
      def install
        @unwrapped || note_originals
        while (method = @unwrapped.first)
          wrap(*method)
          @unwrapped.delete(method)
        end
        Process.singleton_class.prepend(Forking)
        # Later than any at_exit block, in which minitest and Sinatra run the whole program.
        ObjectSpace.define_finalizer(EXIT_MARK, EXIT_HOOK)
      end

      def watch_ractors
        Ractor.singleton_class.prepend(Ractors) if RUBY_VERSION < "3.3" && Native.may_count_allocations?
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

      def signal_number(signal)
        case signal
        when Integer then signal if signal.between?(1, 64)
        when Symbol then signal_number(signal.name)
        else Signal.list[String.try_convert(signal)&.delete_prefix("SIG")]&.nonzero?
        end
      end

      def user_id(user) = user.is_a?(String) ? Process::UID.from_name(user) : user

      private

      def note_originals
        found = [*WRAPPED, *USER_CHANGES].flat_map { |owner, names| names.filter_map { original_of(owner, _1) } }
        @unwrapped ||= found # rubocop:disable Naming/MemoizedInstanceVariableName
      end

      def original_of(owner, name)
        own_method(owner, name)&.then { [owner, name, _1, owner.private_method_defined?(name, false)] }
      end

      # A bare +private+ has each method private from the moment that it is defined.
      def wrap(owner, name, original, is_private)
        owner.module_eval do
          private

          define_method(:"without_inprof_#{name}", original)
          public unless is_private
          define_method(name, original) # so that Ruby does not warn of the next line
          define_method(name, Wrappers.instance_method(name))
        end
      end

      # It lies behind those of any modules that are prepended.
      def own_method(owner, name)
        return unless owner.method_defined?(name) || owner.private_method_defined?(name)

        prepended = owner.ancestors.take_while { |ancestor| ancestor != owner }
        found = owner.instance_method(name)
        found = found.super_method while found && prepended.include?(found.owner)
        found
      end

      def before_exit(_id)
        @exiting = true
        Native.before_exit
      end
    end

    EXIT_MARK = Object.new
    EXIT_HOOK = method(:before_exit)

    wrap(*original_of(Fiber, :initialize)) # at once, since tags work before the first start
  end
  private_constant :Hooks
end
