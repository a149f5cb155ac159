# frozen_string_literal: true

require "test_helper"

class TagsTest < InprofTest
  def teardown
    super
    assert_empty Inprof.current_tags
  end

  def test_blocks_nest_and_give_their_value
    Inprof.tag(a: 1, b: 1, c: 1, d: 1) do
      assert_equal({ "a" => "1", "b" => "2" }, tags_under(b: 2, c: nil, d: ""))
      assert_equal %w[1] * 4, Inprof.current_tags.values
    end
    assert_empty(Inprof.tag { |*arguments| arguments })
  end

  def test_mappings
    assert_equal({ "http.route" => "/", "a" => "2" }, tags_under({ "http.route" => "/", "a" => 1 }, a: 2))
    assert_equal({ "a" => "1" }, tags_under(Struct.new(:to_hash).new({ a: 1 })))
    assert_empty tags_under(nil)
    assert_raises(TypeError) { tags_under("route") }
  end

  def test_values_become_text
    assert_equal ["b", "false", "1.5", (2**70).to_s, "[1]"], texts_of(:b, false, 1.5, 2**70, [1])
    assert_equal({ "1" => "a" }, tags_under(1 => "a"))
  end

  def test_a_value_that_cannot_be_printed_does_not_raise
    broken = [RuntimeError, NotImplementedError, SystemStackError].map do |error|
      Object.new.tap { |value| value.define_singleton_method(:to_s) { raise error } }
    end
    assert_equal ["<unprintable BasicObject>", *["<unprintable Object>"] * 3], texts_of(BasicObject.new, *broken)
  end

  # A query that has failed spoils its transaction, so the next fails with another error.
  def test_a_value_that_fails_in_changing_ways_does_not_raise
    errors = [IOError, RuntimeError].cycle
    row = Object.new.tap { |value| value.define_singleton_method(:to_s) { raise errors.next } }
    assert_equal ["<unprintable Object>"], texts_of(row)
  end

  def test_any_encoding_becomes_utf8
    assert_equal ["é"] * 4, texts_of("é".b, *%w[ISO-8859-1 UTF-16LE UTF-16].map { |name| "é".encode(name) })
    assert_equal ["a\uFFFD", "\uFFFD", "a\0b"], texts_of("a\xFF", "\x81".dup.force_encoding("Windows-1252"), "a\0b")
    assert_equal ["a\uFFFD"], texts_of("a\xFF".dup.force_encoding("UTF-7"))
  end

  def test_limits_are_counted
    profile = Inprof.run do
      assert_equal 32, texts_of(*1..1000).size
      assert_equal ["€" * 341], texts_of("€" * 1000)
      assert_empty tags_under("" => 1, nil => 1)
    end
    assert_equal [970, 1], profile.stats.values_at(:tags_dropped, :tags_cut)
  end

  def test_reserved_keys_raise
    %i[pid thread_id thread_name thread_state].each do |key|
      assert_refused(ArgumentError, /#{key}/) { Inprof.tag(key => 1) { flunk } }
    end
  end

  def test_scopes_close_twice_and_out_of_order
    first, second, third = Array.new(3) { |number| Inprof.tag(a: number, number => 1) }
    2.times { first.close }
    assert_equal({ "a" => "2", "1" => "1", "2" => "1" }, Inprof.current_tags)
    third.close
    assert_equal({ "a" => "1", "1" => "1" }, Inprof.current_tags)
    second.close
  end

  def test_a_scope_outlives_the_block_that_opened_it
    scope = Inprof.tag(a: 1) { Inprof.tag(b: 2) }
    assert_equal({ "b" => "2" }, Inprof.current_tags)
    scope.close
  end

  def test_a_scope_closes_for_the_calling_fiber_alone
    scope = Inprof.tag(a: 1)
    assert_empty Fiber.new { scope.close || Inprof.current_tags }.resume
    Thread.new { scope.close }.join
    assert_equal({ "a" => "1" }, Inprof.current_tags)
    scope.close
  end

  def test_throw_and_exceptions_leave_the_block
    catch(:out) { Inprof.tag(a: 1) { throw :out } }
    assert_raises(KeyError) { Inprof.tag(b: 1) { raise KeyError } }
  end

  def test_a_killed_thread_leaves_the_block
    seen = Queue.new
    thread = Thread.new do
      Inprof.tag(a: 1) { (seen << Inprof.current_tags) && sleep }
    ensure
      seen << Inprof.current_tags
    end
    assert_equal({ "a" => "1" }, seen.pop)
    thread.kill.join
    assert_empty seen.pop
  end

  private

  def tags_under(...) = Inprof.tag(...).then { |scope| Inprof.current_tags.tap { scope.close } }

  def texts_of(*values)
    tags = tags_under(values.each_with_index.to_h { |value, index| [index, value] })
    tags.sort_by { |key, _| key.to_i }.map(&:last)
  end
end
