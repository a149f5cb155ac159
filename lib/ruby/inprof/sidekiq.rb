# frozen_string_literal: true

require_relative "../inprof"

# If `inprof run` has loaded another installation, that one autoloads its own.
return unless File.dirname(Inprof.const_source_location(:Frame).first) == __dir__

require_relative "user_tags"

module Inprof
  # Server middleware that tags each job's samples with +task+. It does not start sampling.
  #
  #   Sidekiq.configure_server do |config|
  #     config.server_middleware { |chain| chain.prepend Inprof::Sidekiq }
  #   end
  class Sidekiq
    # Sidekiq passes keywords on as a Hash. It calls this for every job, so raising would fail them all.
    def initialize(options = {})
      @tags = options[:tags]
      return if options.size == (options.key?(:tags) ? 1 : 0)

      UserTags.report(Sidekiq, "Inprof::Sidekiq takes tags: alone, and ignores #{options.keys - [:tags]}")
    end

    def call(_instance, job, _queue, &)
      Inprof.tag({ "task" => job["wrapped"] || job["class"] }.merge!(UserTags.of(@tags, job)), &)
    end
  end
end
