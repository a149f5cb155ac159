# frozen_string_literal: true

module Inprof
  # The tags of one request. The middleware leaves this in the env, for the router to add the route to.
  class RequestTags
    KEY = "inprof.request"
    METHODS = %w[GET HEAD POST PUT PATCH DELETE OPTIONS CONNECT TRACE QUERY].to_h { [_1, _1] }.freeze
    ROOM = 30 # The sampler keeps 32 tags, and the route comes last.

    attr_reader :tags

    def initialize(env, own)
      @env = env
      @own = fit(own)
      @tags = { "method" => method_of(env) }.merge!(@own)
    end

    def during
      outer = @env[KEY]
      @env[KEY] = self
      @fiber = Fiber.current
      @scopes = [Inprof.tag(@tags)]
      yield
    ensure
      @scopes&.reverse_each(&:close)
      @fiber = @scopes = nil
      outer ? @env[KEY] = outer : @env.delete(KEY)
    end

    # Takes the user's tags from a second middleware further down the same stack. It is false if
    # that one is serving a request of its own, made with a copy of this env.
    def adopt(own)
      return false if @acting || !home?

      @own = fit(@own.merge(own))
      add(@own.slice(*own.keys))
      true
    end

    # Runs an action under its route, which then lasts through error handlers, the middleware on the
    # way out, and the body. An action that is called by another has its route only while it runs.
    def acting(route, env, &)
      found = routing_tags(route, env)
      return Inprof.tag(@tags.merge(found), &) if @acting

      begin
        @acting = true
        add(found)
        home? ? yield : Inprof.tag(@tags, &)
      ensure
        @acting = false
      end
    end

    def inspect = "#<Inprof request #{@tags}>"

    private

    # ActionController::Live runs its action on another thread.
    def home? = Fiber.current.equal?(@fiber)

    def fit(own) = own.size > ROOM ? own.first(ROOM).to_h.merge!(own.slice("method", "route")) : own

    def add(tags)
      @tags = @tags.merge(tags)
      @scopes << Inprof.tag(tags) if home?
    end

    # The method is read again, since Rack::MethodOverride may have changed it.
    def routing_tags(route, env)
      { "method" => @own.fetch("method") { method_of(env) }, "route" => @own.fetch("route", route) }
    end

    def method_of(env) = METHODS.fetch(env["REQUEST_METHOD"], "OTHER")
  end
  private_constant :RequestTags
end
