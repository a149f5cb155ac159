# frozen_string_literal: true

# Renders the templates that the test has written under the working directory.

require "logger"
require "rails"
require "action_controller/railtie"
require "inprof"

class Catalog < Rails::Application
  config.root = Dir.pwd
  config.eager_load = false
  config.cache_classes = true
  config.hosts.clear
  config.logger = Logger.new($stderr, level: :error)
  config.secret_key_base = "0" * 64
end
Catalog.initialize!
Catalog.routes.draw { get "/orders", to: "orders#index" }

class OrdersController < ActionController::Base
  layout "shop"

  helper do
    # Each template gets the same few samples on every request, however crowded the machine is.
    def work
      wanted = Inprof.stats[:samples] + 1
      while Inprof.stats[:samples] < wanted
        turns = 20_000
        turns -= 1 while turns.positive?
      end
    end
  end

  def index; end
end

run Catalog
