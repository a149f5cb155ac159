# frozen_string_literal: true

require "test_helper"
require "inprof/rack"
require "inprof/sidekiq"

# The middleware on its own, with no gem. test/servers runs it in real servers.
class MiddlewareTest < InprofTest
  GET = { "method" => "GET" }.freeze
  ECHO = ->(_env) { [200, {}, [Inprof.current_tags]] }

  class Body
    attr_reader :closed_under

    def each = yield(Inprof.current_tags)

    def close = @closed_under = Inprof.current_tags
  end

  def test_a_request_is_tagged_while_it_runs_and_leaves_nothing
    env = { "REQUEST_METHOD" => "GET", "PATH_INFO" => "/users/7" }

    assert_equal [200, {}, [GET]], Inprof::Rack.new(ECHO).call(env)
    assert_raises(IOError) { Inprof::Rack.new(->(_) { raise IOError }).call(env) }
    assert_empty Inprof.current_tags
    assert_equal %w[REQUEST_METHOD PATH_INFO], env.keys
    refute_predicate Inprof, :running?
  end

  def test_odd_methods_share_one_value
    ["BREW", "get", "\xff", nil].each do |method|
      assert_equal [{ "method" => "OTHER" }], Inprof::Rack.new(ECHO).call({ "REQUEST_METHOD" => method }).last
    end
  end

  def test_an_array_is_not_wrapped
    body = ["text"]

    assert_same body, serve(body)
  end

  def test_a_body_is_read_and_closed_under_the_tags_on_any_thread
    body = Body.new
    served = serve(body)

    assert_equal [GET], Thread.new { served.each.to_a }.value
    served.close

    assert_equal GET, body.closed_under
    assert_empty Inprof.current_tags
  end

  def test_a_body_responds_to_what_it_did
    abilities = ->(body) { %i[each call close to_ary to_path].select { body.respond_to?(_1) } }
    File.open(File::NULL) do |file|
      [Body.new, file, proc {}, Class.new(Array).new].each { assert_equal abilities[_1], abilities[serve(_1)] }

      assert_equal File::NULL, serve(file).to_path
    end
    assert_nil Array.try_convert(serve(Body.new))
  end

  def test_to_ary_runs_under_the_tags
    body = Class.new(Body) { def to_ary = [Inprof.current_tags] }.new

    assert_equal [GET], serve(body).to_ary
  end

  def test_a_streaming_body_and_a_hijack_run_under_the_tags
    writer = ->(stream) { stream << Inprof.current_tags }
    response = [200, { "rack.hijack" => writer }.freeze, []].freeze

    assert_equal [GET], serve(writer).call([])
    assert_equal [GET], get(Inprof::Rack.new(->(_) { response }))[1]["rack.hijack"].call([])
  end

  def test_the_users_tags_beat_ours
    app = Inprof::Rack.new(ECHO, tags: ->(env) { { method: nil, route: "all", verb: env["REQUEST_METHOD"] } })

    assert_equal [{ "route" => "all", "verb" => "GET" }], get(app).last
  end

  def test_a_second_middleware_adds_to_the_first
    inner = Inprof::Rack.new(->(_) { [200, {}, Body.new] }, tags: ->(_) { { user: 7 } })
    outer = Inprof::Rack.new(inner, tags: ->(_) { { tenant: "acme" } })

    assert_equal [GET.merge("tenant" => "acme", "user" => "7")], get(outer).last.each.to_a
    assert_empty Inprof.current_tags
  end

  def test_a_failing_callable_is_reported_once_and_fails_nothing
    [->(_) { raise "\xff\n" }, ->(_) { raise NotImplementedError }, -> {}, ->(_) { 7 }, ->(_) { { pid: 1 } }]
      .each do |tags|
        app = Inprof::Rack.new(ECHO, tags:)

        assert_output("", /\Ainprof: the tags: callable failed.*\n\z/) do
          2.times { assert_equal [GET], get(app).last }
        end
      end
  end

  def test_tags_must_be_callable
    assert_raises(ArgumentError) { Inprof::Rack.new(ECHO, tags: { tenant: "acme" }) }
  end

  def test_a_job_is_tagged_by_its_class_or_the_one_it_wraps
    assert_equal({ "task" => "Resize" }, perform({ "class" => "Resize" }))
    assert_equal({ "task" => "Resize" }, perform({ "class" => "Wrapper", "wrapped" => "Resize" }))
    assert_equal({ "task" => "R" }, perform({ "class" => "Resize" }, tags: ->(job) { { task: job["class"][0] } }))
  end

  def test_an_unknown_option_is_reported_once_and_fails_no_job
    assert_output("", /\Ainprof: .* ignores \[:tag\]\n\z/) do
      2.times { assert_equal({ "task" => "Resize" }, perform({ "class" => "Resize" }, tag: nil)) }
    end
  end

  def test_requiring_a_second_installation_redefines_nothing
    FileUtils.cp_r(File.dirname(LIBRARIES.first), "other")

    assert_equal "[Inprof::Rack, Inprof::Sidekiq]\n", ruby(<<~RUBY)
      require "./other/inprof/rack"
      require "./other/inprof/sidekiq"
      p [Inprof::Rack, Inprof::Sidekiq]
    RUBY
  end

  private

  def get(app) = app.call({ "REQUEST_METHOD" => "GET" })

  def serve(body) = get(Inprof::Rack.new(->(_) { [200, {}, body] })).last

  def perform(job, options = {}) = Inprof::Sidekiq.new(options).call(nil, job, "default") { Inprof.current_tags }
end
