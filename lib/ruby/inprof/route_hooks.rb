# frozen_string_literal: true

module Inprof
  # Learns the route from the framework, between its choice of an action and the action's first line.
  # The hooks do nothing for a request that has not passed through Inprof::Rack.
  module RouteHooks
    # For Sinatra::Base.
    module Sinatra
      private

      def route_eval
        tags = env[RequestTags::KEY]
        route = env["sinatra.route"] # such as "GET /users/:id"
        return super unless tags && route

        tags.acting(route.partition(" ").last, env) { super }
      end
    end

    # For ActionController::Metal. That puts it outside every callback, yet inside Live's thread.
    module Controller
      def process(action, ...)
        tags = request&.get_header(RequestTags::KEY)
        route = tags && RouteHooks.route_of(self, action.to_s)
        return super unless route

        tags.acting(route, request.env) { super }
      end
    end

    class << self
      def install
        @sinatra ||= ::Sinatra::Base.prepend(Sinatra) if defined?(::Sinatra::Base)
        @rails ||= ::ActionController::Metal.prepend(Controller) if defined?(::ActionController::Metal)
        nil
      end

      # Under a route with an :action segment, the client chooses the name.
      def route_of(controller, action)
        unless controller.action_methods.include?(action)
          handler = controller.available_action?(action) or return
          action = "action_missing" if handler == "_handle_action_missing"
        end
        "#{controller.controller_path}##{action}"
      end
    end
  end
  private_constant :RouteHooks
end
