# frozen_string_literal: true

module Inprof
  # Runs the +tags:+ callable of a middleware, whose mistakes must not fail a request or a job.
  module UserTags
    NONE = {}.freeze

    @reported = ObjectSpace::WeakMap.new

    class << self
      # Gives tags that Inprof.tag accepts, with strings for keys.
      def of(callable, subject)
        tags = callable&.call(subject) or return NONE
        tags = tags.to_hash.transform_keys(&:to_s)
        Inprof.tag(tags).close # a reserved key raises here, and not around the application
        tags
      rescue StandardError, ScriptError, SystemStackError => e
        report(callable, "the tags: callable failed, so its tags are left out: " \
                         "#{e.class}: #{e.message.lines.first.to_s.chomp.dump} (#{e.backtrace&.first})")
        NONE
      end

      # Warns once for each culprit.
      def report(culprit, message)
        return if @reported.key?(culprit)

        @reported[culprit] = true
        warn "inprof: #{message}"
      rescue IOError, SystemCallError
        nil
      end
    end
  end
  private_constant :UserTags
end
