# frozen_string_literal: true

require "test_helper"

# A method that would never call a block refuses it.
class UnusedBlocksTest < InprofTest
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
      assert_refused(ArgumentError, /takes no block/) { quietly { receiver.public_send(*call) { flunk } } }
    end
    assert_predicate Inprof, :running?
  end

  private

  # From 3.4, Ruby itself warns of such a block under -w.
  def quietly
    verbose = $VERBOSE
    $VERBOSE = false
    yield
  ensure
    $VERBOSE = verbose
  end
end
