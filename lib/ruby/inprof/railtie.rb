# frozen_string_literal: true

require "active_support/ordered_options"

module Inprof
  # Puts Inprof::Rack first among an application's middleware. It does not start sampling.
  #
  #   config.inprof.tags = ->(env) { { tenant: env["HTTP_X_TENANT"] } }
  class Railtie < ::Rails::Railtie
    config.inprof = ::ActiveSupport::OrderedOptions.new

    initializer "inprof.middleware" do |app|
      require_relative "rack"
      options = app.config.inprof
      # Read late, since config/initializers runs after this.
      app.middleware.unshift(Rack, tags: ->(env) { options.tags&.call(env) })
    end
  end
  private_constant :Railtie
end
