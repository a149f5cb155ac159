# frozen_string_literal: true

module Inprof
  # A response body that runs under its request's tags, on whichever thread the server reads it.
  class TaggedBody
    OPTIONAL = %i[each call to_ary close].freeze

    def initialize(body, tags)
      @body = body
      @tags = tags
    end

    def each(&block)
      block ? Inprof.tag(@tags) { @body.each(&block) } : enum_for(:each)
    end

    def call(stream) = Inprof.tag(@tags) { @body.call(stream) }

    def to_ary = Inprof.tag(@tags) { @body.to_ary }

    def close
      Inprof.tag(@tags) { @body.close } if @body.respond_to?(:close)
    end

    # A server chooses how to send a body by what it responds to.
    def respond_to?(name, include_all = false) # rubocop:disable Style/OptionalBooleanParameter
      OPTIONAL.include?(name.to_sym) ? @body.respond_to?(name, include_all) : super
    end

    private

    def respond_to_missing?(name, _include_all) = @body.respond_to?(name)

    def method_missing(name, ...) = @body.public_send(name, ...)
  end
  private_constant :TaggedBody
end
