# frozen_string_literal: true

# Two tenants and an untagged caller share each kind of pool. It prints what each job saw, and what was sampled.

require "json"
require "inprof" if ARGV.first == "inprof first"
require "concurrent"
require "action_controller"
require "active_job"
require "parallel"
ActionController::Live.name
require "inprof"

ActiveJob::Base.logger = Logger.new(nil)
ActiveJob::Base.queue_adapter = ActiveJob::QueueAdapters::AsyncAdapter.new(max_threads: 1)
JOBS = {} # rubocop:disable Style/MutableConstant
DONE = Queue.new

def spin(turns)
  turns -= 1 while turns.positive?
end

# A sample's stack tells whose job it was, and its tags must agree.
def work_of_a = spin(60_000)
def work_of_b = spin(60_000)
def work_of_nobody = spin(60_000)

class Job < ActiveJob::Base
  def perform(number) = JOBS.fetch(number).call
end

class Server
  include Concurrent::Async

  def serve(job) = job.call
end

class LiveController < ActionController::Base
  include ActionController::Live

  def show
    request.env.fetch("job").call
    head :ok
  end
end

# Other tools wrap +post+ in this way, which would never return if it had been prepended to.
Concurrent::RubyExecutorService.class_eval do
  alias_method :post_without_tool, :post
  def post(...) = post_without_tool(...)
end

def number_of(job) = JOBS.size.tap { |number| JOBS[number] = job }

pool = Concurrent::FixedThreadPool.new(2)
pools = {
  fixed: pool, cached: Concurrent::CachedThreadPool.new, single: Concurrent::SingleThreadExecutor.new,
  simple: Concurrent::SimpleExecutorService.new, simple_class: Concurrent::SimpleExecutorService,
  indirect: Concurrent::IndirectImmediateExecutor.new, serialized: Concurrent::SerializedExecutionDelegator.new(pool),
  caller_runs: Concurrent::ThreadPoolExecutor.new(max_threads: 1, max_queue: 1, fallback_policy: :caller_runs)
}
timers = Concurrent::TimerSet.new(executor: pool)
agent = Concurrent::Agent.new(0)
server = Server.new

# A third tenant completes these once all steps have been built.
gate = Concurrent::Promises.resolvable_future
root = Concurrent::Promise.new { 1 }
input = Concurrent::IVar.new

hand_overs = pools.transform_values { |each| ->(job) { each.post(job, &:call) } }.merge(
  shift: ->(job) { pool << job },
  future: ->(job) { Concurrent::Future.execute(executor: pool, &job) },
  timer_set: ->(job) { timers.post(0.02, &job) },
  scheduled_task: ->(job) { Concurrent::ScheduledTask.execute(0.02, &job) },
  timer_task: ->(job) { Concurrent::TimerTask.execute(execution_interval: 0.02) { _1.shutdown.then(&job) } },
  agent: ->(job) { agent.send_off(&job) },
  async: ->(job) { server.async.serve(job) },
  promise: ->(job) { Concurrent::Promise.execute(&job) },
  promise_step: ->(job) { root.then(&job) },
  dataflow: ->(job) { Concurrent.dataflow(input, &job) },
  promises_future: ->(job) { Concurrent::Promises.future(&job) },
  promises_schedule: ->(job) { Concurrent::Promises.schedule(0.02, &job) },
  promises_step: ->(job) { gate.then { raise "failed" }.rescue(&job) },
  promises_callback: ->(job) { gate.on_fulfillment(&job) },
  promises_callback_in_place: ->(job) { gate.on_resolution!(&job) },
  active_job: ->(job) { Job.perform_later(number_of(job)) },
  active_job_later: ->(job) { Job.set(wait: 0.02).perform_later(number_of(job)) },
  live: ->(job) { LiveController.action(:show).call(Rack::MockRequest.env_for("/", "job" => job)) },
  parallel: ->(job) { Parallel.each([1], in_threads: 2, &job) }
)

job_for = lambda do |kind, tenant|
  proc do
    send(:"work_of_#{tenant || "nobody"}")
    DONE << [kind, tenant, Inprof.current_tags["tenant"]]
    Inprof.tag(tenant: "left open") if kind == :fixed
  end
end

tenants = ["a", "b", nil, "b", "a"]
seen = nil
profile = Inprof.run(rate: 1000) do
  hand_overs.each do |kind, hand_over|
    tenants.each { |tenant| Inprof.tag(tenant:) { hand_over.call(job_for.call(kind, tenant)) } }
  end
  Inprof.tag(tenant: "resolver") { [gate.fulfill(1), root.execute, input.set(1)] }
  seen = Array.new(hand_overs.size * tenants.size) { DONE.pop }
end
sampled = profile.samples.filter_map do |sample|
  owner = sample.stack.filter_map { |frame| frame.name[/work_of_(\w+)/, 1] }.first
  [owner, sample.tags.fetch("tenant", "nobody")] if owner
end

# Each run waits to be asked for its tags: twice inside the block, and then outside.
asks = Queue.new
timer = Concurrent::TimerTask.new(execution_interval: 0.01) { asks.pop << Inprof.current_tags["tenant"] }
ask = -> { Queue.new.tap { |answer| asks << answer }.pop }
periodic = Inprof.tag(tenant: "a") { timer.execute.then { [ask.call, ask.call] } }
ask.call # This run may have begun inside.
periodic << ask.call

# Each of these threads has served a tenant, or is waiting on behalf of one.
Inprof.tag(tenant: "a") { timers.post(600) { nil } }
sleep 0.01 until Thread.list.all? { |thread| thread == Thread.current || thread.stop? }
waits = Inprof.run(mode: :wall, rate: 200) { sleep 0.01 until Inprof.stats[:samples] > 3 * Thread.list.size }
puts JSON.generate(seen:, sampled:, periodic:, idle: waits.samples.map(&:tags).uniq)
