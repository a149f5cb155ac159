# frozen_string_literal: true

require "inprof/rack"
require "json"
require "sinatra/base"
require_relative "work"

class Shop < Sinatra::Base
  set :show_exceptions, false
  set :dump_errors, false
  enable :method_override

  helpers do
    def tags = JSON.generate(Inprof.current_tags)
  end

  get("/heavy/:id") { Work.heavy }
  get("/medium/:id") { stream { |out| out << Work.medium } }
  get("/light/:id") { Work.light }

  get("/snapshot") { Inprof.snapshot.save("snapshot.inprof").then { "" } }

  get("/users/me") { pass }
  get("/users/:id") { tags }
  delete("/users/:id") { tags }
  get("/files/*.*") { tags }
  get(%r{/orders/(\d+)}) { tags }
  get("/stream/:id") { stream { |out| out << tags } }
  get("/raises/:id") { raise "on purpose" }
  get("/calls/:id") { call(env.merge("PATH_INFO" => "/users/7")).then { |_, _, body| "[#{body.join}, #{tags}]" } }
  error { tags }
  not_found { tags }
end

use Inprof::Rack, tags: ->(env) { (1..env["HTTP_X_MANY"].to_i).to_h { ["key#{_1}", _1] } }
use Inprof::Rack, tags: ->(env) { { tenant: env["HTTP_X_TENANT"], route: env["HTTP_X_ROUTE"] }.compact }
run Shop
