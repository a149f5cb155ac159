# frozen_string_literal: true

module Inprof
  # Hooks into a library, now or when it appears, and loads nothing of it. Under `inprof run`, or from
  # Puma's configuration, inprof comes first, and Bundler's later require of it does nothing. Ruby 3.1
  # has no +const_added+, and a TracePoint would change how all code runs, so this watches +inherited+.
  module ClassWatch
    # Rails::Railtie is still empty when it appears. It is complete by the time Rails::Engine inherits from it.
    module Engines
      def inherited(subclass)
        super.tap { require_relative "railtie" if subclass.name == "Rails::Engine" }
      end
    end

    class << self
      def install
        require_relative "railtie" if defined?(::Rails::Railtie)
        HandOvers::HOOKS.each_key { |name| loaded_class(name)&.then { |found| notice(found) } }
        Object.extend(self)
      end

      # The class has no methods yet, so a hook can only be prepended.
      def notice(subclass)
        name = Native.name_of(subclass) or return # A class may define a +name+ of its own.
        subclass.singleton_class.prepend(Engines) if name == "Rails::Railtie"
        HandOvers::HOOKS[name]&.attach(subclass)
      end

      private

      # One that is yet to be autoloaded is noticed then.
      def loaded_class(name)
        name.split("::").reduce(Object) do |outer, part|
          break unless outer.is_a?(Module) && outer.const_defined?(part, false) && !outer.autoload?(part, false)

          outer.const_get(part, false)
        end
      end
    end

    private

    def inherited(subclass)
      super
      ClassWatch.notice(subclass)
    end

    install
  end
  private_constant :ClassWatch
end
