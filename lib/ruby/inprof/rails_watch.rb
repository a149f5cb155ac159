# frozen_string_literal: true

module Inprof
  # Loads the Railtie, now or when Rails appears. Under `inprof run`, or from Puma's configuration,
  # inprof comes first, and Bundler's later require of it does nothing. Ruby 3.1 has no +const_added+,
  # and a TracePoint would change how all code runs, so this watches +inherited+.
  module RailsWatch
    private

    def inherited(subclass)
      super
      subclass.singleton_class.prepend(Engines) if equal?(Object) && subclass.name == "Rails::Railtie"
    end

    # Rails::Railtie is still empty above. It is complete by the time Rails::Engine inherits from it.
    module Engines
      def inherited(subclass)
        super.tap { require_relative "railtie" if subclass.name == "Rails::Engine" }
      end
    end

    defined?(::Rails::Railtie) ? require_relative("railtie") : Object.extend(self)
  end
  private_constant :RailsWatch
end
