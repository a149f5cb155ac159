# frozen_string_literal: true

require_relative "../inprof"

# If `inprof run` has loaded another installation, that one autoloads its own.
return unless File.dirname(Inprof.const_source_location(:Frame).first) == __dir__

require_relative "request_tags"
require_relative "route_hooks"
require_relative "tagged_body"
require_relative "user_tags"

module Inprof
  # Middleware that tags each request's samples with +method+ and, under Rails or Sinatra, +route+.
  # It does not start sampling.
  #
  #   use Inprof::Rack, tags: ->(env) { { tenant: env["HTTP_X_TENANT"] } }
  class Rack
    def initialize(app, tags: nil)
      raise ArgumentError, "Inprof::Rack takes no block: give it tags: ->(env) { ... }" if block_given?

      unless tags.nil? || tags.respond_to?(:call)
        raise ArgumentError, "tags: must be a callable that is given the env, not #{tags.inspect}"
      end

      @app = app
      @tags = tags
      RouteHooks.install
    end

    def call(env)
      RouteHooks.install # a framework may be loaded after the middleware is built
      own = UserTags.of(@tags, env)
      return @app.call(env) if env[RequestTags::KEY]&.adopt(own)

      request = RequestTags.new(env, own)
      tag_response(request.during { @app.call(env) }, request.tags)
    end

    private

    def tag_response(response, tags)
      status, headers, body = response
      hijack = headers["rack.hijack"] if headers.is_a?(Hash)
      tagged = TaggedBody.around(body, tags)
      return response if tagged.equal?(body) && !hijack

      headers = headers.merge("rack.hijack" => TaggedBody.around(hijack, tags)) if hijack
      [status, headers, tagged]
    end
  end
end
