# frozen_string_literal: true

require "test_helper"

class SlipsTest < InprofTest
  def test_start_refuses_a_block_and_starts_nothing
    assert_refused(ArgumentError, /Inprof.start takes no block.*use Inprof.run/) { Inprof.start { flunk } }
    refute_predicate Inprof, :running?
  end

  def test_no_method_drops_a_block
    profile = Inprof.run { nil }
    Inprof.start
    calls = [
      *%i[stop snapshot stats running? current_tags].map { |name| [Inprof, name] }, [Inprof, :load, "a"],
      *%i[report annotate filter stats].map { |name| [profile, name] }, [profile, :diff, profile],
      [profile, :save, "a.inprof"], [Inprof.tag(a: 1).tap(&:close), :close], [Inprof::Rack, :new, nil]
    ]
    calls.each do |receiver, *call|
      assert_refused(ArgumentError, /takes no block/) { receiver.public_send(*call) { flunk } }
    end
    assert_predicate Inprof, :running?
  end
end
