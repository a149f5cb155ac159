# frozen_string_literal: true

require "json"
require "test_helper"

class ViewsTest < InprofTest
  module Shop
    def self.total = burn_until_sampled(10)
    def self.search = burn_until_sampled(10)
  end

  def profile
    @profile ||= Inprof.run(rate: 1000) do
      Inprof.tag(route: :cart) { Shop.total }
      Inprof.tag(route: "caf\xE9".dup.force_encoding("ISO-8859-1")) { Shop.search }
    end
  end

  def test_a_filter_keeps_what_a_loop_over_the_samples_would
    all = profile.samples.to_a
    assert_equal all.select { _1.tags["route"] == "cart" }, profile.filter(tags: { route: :cart }).samples.to_a
    both = profile.filter(tags: { route: [:cart, "café".encode("ISO-8859-1")] }, only: Shop, depth: 1)
    assert_equal %w[ViewsTest::Shop.total ViewsTest::Shop.search],
                 both.samples.map { _1.stack.first.name }.uniq - ["(other code)"]
    middle = Time.at((all[4].time + all[5].time) / 2)
    assert_equal all.drop(5), profile.filter(since: middle, until: 60.5).samples.to_a
  end

  def test_a_type_is_chosen_among_those_that_the_profile_has
    assert_equal "samples", JSON.parse(profile.filter(type: :samples).report(json: true))["type"]
    assert_match(/its types are: samples, cpu\z/, assert_raises(ArgumentError) { profile.filter(type: :wall) }.message)
    assert_nil profile.samples.first.thread_state
  end

  def test_a_filter_that_matches_nothing_warns_and_a_bad_one_raises
    assert_output("", /no sample has route=x; the values are/) { profile.filter(tags: { route: "x" }) }
    assert_raises(ArgumentError) { profile.filter(depth: 0) }
    assert_raises(ArgumentError) { profile.filter(deep: 1) }
    assert_raises(TypeError) { profile.diff("other") }
  end

  def test_the_views_are_those_of_the_core
    own = profile.filter(only: __FILE__)
    assert_match(/% +8 +def self.total = burn_until_sampled/, own.annotate)
    assert_includes own.report(by: :route, tree: true, lines: true), "views_test.rb:8"
    assert_equal profile.stats[:samples], JSON.parse(own.report(json: true)).dig("stats", "samples")
    assert_includes own.diff(own, shares: true), "No function changed"
  end
end
