# frozen_string_literal: true

module Inprof
  # Has a job run under the tags of whoever handed it over, in the libraries that Rails stands on.
  # Whatever passes on the jobs of others does that with no tags. A hook assumes as little as it
  # can, so that another version of its library can at worst lose tags. It takes a private
  # method where one will do, since a program can neither alias nor stub one that a prepended module has.
  module HandOvers
    Tags = Native::Tags

    class << self
      # Gives a proc that calls +work+ under the tags of this moment.
      def carry(work)
        return unless work

        tags = Tags.current
        proc do |*arguments, **keywords, &block|
          # Even an empty **keywords would keep an Array from being spread over optional parameters.
          tags.apply { keywords.empty? ? work.call(*arguments, &block) : work.call(*arguments, **keywords, &block) }
        end
      end

      # This is for a worker, which has no tags to take away in a program that has never set one.
      def carry_if_tagging(work) = Tags.in_use? ? carry(work) : work
    end

    # The +post+ of every thread pool comes here, and so do futures, Active Job, Action Cable and +load_async+.
    module ThreadPool
      private

      def ns_execute(*arguments, &task) = super(*arguments, &HandOvers.carry_if_tagging(task))
    end

    # Its class has a +post+ too.
    module SimpleExecutor
      def post(*arguments, &task) = super(*arguments, &HandOvers.carry_if_tagging(task))
    end

    # One job's worker posts the next.
    module SerializedExecution
      def posts(posts) = super(posts.map { |executor, values, task| [executor, values, HandOvers.carry(task)] })

      private

      def call_job(*) = Tags::NONE.apply { super }
    end

    # Its thread waits for the tasks of all.
    module TimerSet
      private

      def ns_post_task(*) = Tags::NONE.apply { super }
    end

    # The timer's thread posts it, with no tags.
    module ScheduledTask
      def process_task(*) = (@inprof_tags || Tags::NONE).apply { super }

      protected

      def ns_schedule(*)
        @inprof_tags ||= Tags.current
        super
      end
    end

    # One that a request starts may run for good. Only its first run, and those before the request's block
    # ends, are that request's work.
    module TimerTask
      private

      def schedule_next_task(*)
        @inprof_start ||= [Tags.current, Fiber.current, true]
        super
      end

      def execute_task(*)
        tags, fiber, is_first = @inprof_start
        tags = nil unless is_first || tags&.open_in?(fiber)
        @inprof_start = tags ? [tags, fiber, false] : []
        (tags || Tags::NONE).apply { super }
      end
    end

    # A step belongs to whoever built it, and the root to whoever executes it.
    module Promise
      protected

      def ns_initialize(*)
        @inprof_tags = Tags.current
        super
      end

      def realize(*) = @parent && @inprof_tags ? @inprof_tags.apply { super } : super
    end

    # This is the same for Promises, whose every task is a step.
    module Step
      def initialize(...)
        @inprof_tags = Tags.current
        super
      end

      # Steps on the immediate executor recurse through this, so each frame here shortens the longest chain.
      def on_blocker_resolution(*) = Tags.in_use? ? (@inprof_tags || Tags::NONE).apply { super } : super
    end

    # The callbacks of Promises belong to whoever added them.
    module Callbacks
      private

      def add_callback(*arguments)
        arguments[-1] = HandOvers.carry(arguments.last) if arguments.last.is_a?(Proc)
        super
      end
    end

    # Its block is called by the last of the inputs to complete.
    module Dataflow
      def initialize(*arguments, &block) = super(*arguments, &HandOvers.carry(block))
    end

    # An agent has a queue of its own, and one action's worker posts the next.
    module Agent
      private

      def ns_enqueue_job(job, *)
        job.instance_variable_set(:@inprof_tags, Tags.current) unless job.frozen?
        super
      end

      def ns_post_next_job(*) = Tags::NONE.apply { super }

      def execute_next_job(*)
        (synchronize { @queue&.first }.instance_variable_get(:@inprof_tags) || Tags::NONE).apply { super }
      end
    end

    # One job makes all the calls in the queue, whose rows are of a result, a name, arguments and a block.
    module Async
      def method_missing(*) # rubocop:disable Style/MissingRespondToMissing
        return super unless Tags.in_use?

        tags = Tags.current
        synchronize do
          result = Tags::NONE.apply { super }
          row = @queue&.last
          Async.carry(row, @delegate, tags) if row.is_a?(Array) && row.size == 4 && row.first.equal?(result)
          result
        end
      end

      def self.carry(row, delegate, tags)
        _result, name, arguments, block = row
        row[1..] = :instance_exec, [], proc { tags.apply { delegate.send(name, *arguments, &block) } }
      end
    end

    # Before Rails 7.2 the action gets a new thread.
    module Live
      private

      def new_controller_thread(*arguments, &work) = super(*arguments, &HandOvers.carry_if_tagging(work))
    end

    # The first connection starts a timer that serves all for good.
    module CableServer
      def setup_heartbeat_timer(*) = Tags::NONE.apply { super }
    end

    # The threads of the parallel gem end with the call.
    module Parallel
      def in_threads(*arguments, &work) = super(*arguments, &HandOvers.carry_if_tagging(work))
    end

    # It says what to prepend to a class and to its singleton. Nothing tells of a module's appearing,
    # so a module is known by a class inside it, and is named as the +owner+.
    Hook = Struct.new(:instances, :singleton, :owner) do
      def attach(found)
        target = owner ? Object.const_get(owner) : found
        target.prepend(instances) if instances
        target.singleton_class.prepend(singleton) if singleton
      end
    end

    HOOKS = {
      "Concurrent::RubyThreadPoolExecutor" => [ThreadPool],
      "Concurrent::SimpleExecutorService" => [SimpleExecutor, SimpleExecutor],
      "Concurrent::SerializedExecution" => [SerializedExecution],
      "Concurrent::TimerSet" => [TimerSet],
      "Concurrent::ScheduledTask" => [ScheduledTask],
      "Concurrent::TimerTask" => [TimerTask],
      "Concurrent::Promise" => [Promise],
      "Concurrent::Promises::BlockedTaskPromise" => [Step],
      "Concurrent::Promises::AbstractEventFuture" => [Callbacks],
      "Concurrent::DependencyCounter" => [Dataflow],
      "Concurrent::Agent" => [Agent],
      "Concurrent::Async::AsyncDelegator" => [Async],
      "ActionController::Live::Buffer" => [Live, nil, "ActionController::Live"],
      "ActionCable::Server::Base" => [CableServer],
      "Parallel::DeadWorker" => [nil, Parallel, "Parallel"]
    }.transform_values { |parts| Hook.new(*parts).freeze }.freeze
  end
  private_constant :HandOvers
end
