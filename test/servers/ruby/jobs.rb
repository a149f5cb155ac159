# frozen_string_literal: true

# Sidekiq requires this. Run as a program, with a count, it queues that many of each job.

require "logger"
require "sidekiq"
require "active_job"
require "inprof/sidekiq"
require_relative "work"

Redis.silence_deprecations = true if defined?(Redis)
ActiveJob::Base.logger = nil
ActiveJob::Base.queue_adapter = :sidekiq

def report(task, answer) = $stdout.write("done: #{task} #{answer}\n")

class Heavy
  include Sidekiq::Worker

  def perform(_tenant) = report(self.class, Work.heavy)
end

class Medium < ActiveJob::Base
  def perform = report(self.class, Work.medium)
end

module Mail
  class Light
    include Sidekiq::Worker

    def perform = report(self.class, Work.light)
  end
end

Sidekiq.configure_server do |config|
  # It raises for Mail::Light, which has no argument.
  tags = ->(job) { { tenant: job["args"].fetch(0) } unless job["wrapped"] }
  config.server_middleware { |chain| chain.prepend Inprof::Sidekiq, tags: }
  config.on(:startup) { Inprof.start("jobs.inprof", rate: 5000) unless Inprof.running? }
end

if $PROGRAM_NAME == __FILE__
  Integer(ARGV.first).times do
    Heavy.perform_async("acme")
    Medium.perform_later
    Mail::Light.perform_async
  end
end
