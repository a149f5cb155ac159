# frozen_string_literal: true

require "test_helper"
require "inprof/rack"

# A server sees in a tagged body all that it would have seen in the body itself.
class ResponseBodiesTest < InprofTest
  GET = { "method" => "GET" }.freeze

  class Rows < Array
    def each = yield(Inprof.current_tags)

    def close(error = nil, quietly: false) = [error, quietly, Inprof.current_tags]

    def read = Inprof.current_tags
  end

  def test_what_runs_no_code_of_the_applications_is_not_wrapped
    File.open(File::NULL) do |file|
      [file, Class.new(Array).new, "text", nil, Object.new].each { assert serve(_1).equal?(_1), _1.inspect }
    end
  end

  def test_a_response_after_a_full_hijack_is_left_alone
    assert_nil Inprof::Rack.new(->(_) {}).call({})
  end

  def test_it_passes_for_the_class_of_its_body
    served = serve(Rows["one"])

    assert_kind_of Array, served
    assert_instance_of Rows, served
    assert_equal [1, "one", [GET]], [served.size, served[0], served.each.to_a]
  end

  def test_every_method_gets_its_arguments_and_runs_under_the_tags
    served = serve(Rows.new)

    assert_equal [:failure, true, GET], served.close(:failure, quietly: true)
    assert_equal GET, served.read
    assert_empty Inprof.current_tags
  end

  private

  def serve(body) = Inprof::Rack.new(->(_) { [200, {}, body] }).call({ "REQUEST_METHOD" => "GET" }).last
end
