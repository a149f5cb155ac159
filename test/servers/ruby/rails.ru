# frozen_string_literal: true

require "json"
require "logger"
require "rails"
require "action_controller/railtie"
require "inprof" # as Bundler.require would
require_relative "work"

class Shop < Rails::Application
  config.root = Dir.pwd
  config.eager_load = false
  config.cache_classes = true
  config.hosts.clear
  config.logger = Logger.new($stderr, level: :error)
  config.secret_key_base = "0" * 64
  config.consider_all_requests_local = false
  config.exceptions_app = ->(_env) { [404, {}, [JSON.generate(Inprof.current_tags)]] }
  initializer("tenant") { config.inprof.tags = ->(env) { { tenant: env["HTTP_X_TENANT"] } } }
end
Shop.initialize!

Shop.routes.draw do
  get "/heavy/:id", to: "pages#heavy"
  get "/medium/:id", to: "live#medium"
  get "/light/:id", to: "admin/users#light"
  get "/users/:id", to: "admin/users#show"
  get "/filtered/:id", to: "pages#filtered"
  get "/stream/:id", to: "live#show"
  get "/actions", to: "pages#actions"
  get "/pages/:action", controller: "pages"
  get "/anything/:action", controller: "anything"
end

class PagesController < ActionController::Base
  before_action(only: :filtered) { render json: Inprof.current_tags }

  def heavy = render(plain: Work.heavy)

  def filtered = head(:ok)

  def actions = render(json: action_methods.sort)
end

class AnythingController < ActionController::Base
  def action_missing(_name) = render(json: Inprof.current_tags)
end

class LiveController < ActionController::Base
  include ActionController::Live

  def medium = finish_with(Work.medium)

  def show = finish_with(JSON.generate(Inprof.current_tags))

  private

  def finish_with(text)
    response.stream.write(text)
    response.stream.close
  end
end

module Admin
  class UsersController < ActionController::API
    def light = render(plain: Work.light)

    def show = render(json: Inprof.current_tags)
  end
end

run Shop
