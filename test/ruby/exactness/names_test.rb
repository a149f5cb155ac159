# frozen_string_literal: true

require "test_helper"
require "erb"
require "forwardable"
require "json"

# Each way to make a method gives a name that is true, and the same in every process.
class NamesTest < InprofTest
  module Shout
    refine(String) { def shout = burn_until_sampled }
  end
  using Shout

  Base = Class.new

  class Order
    extend Forwardable

    %i[paid? sent?].each { |name| define_method(name) { burn_until_sampled } }
    # A match puts its variables in the place where the frame keeps its method.
    define_method(:each_line) { [1].each { "x" =~ /(x)/ && Regexp.last_match && burn_until_sampled } }
    define_method(:later) { -> { burn_until_sampled } }
    define_singleton_method(:open) { burn_until_sampled }
    define_method(:render404) { burn_until_sampled }
    define_method(:"on_save_#{Object.new.hash.abs}") { burn_until_sampled }
    define_method(:"_callback_#{object_id}") { burn_until_sampled }
    class_eval "def check_5f3a9c01d2 = burn_until_sampled", __FILE__, __LINE__
    def iso_27001_audit = burn_until_sampled

    def self.build = burn_until_sampled
    singleton_class.prepend(Module.new)

    def_delegator :itself, :burn_until_sampled, :forwarded
    public :burn_until_sampled

    def rules
      [-> { burn_until_sampled },
       lambda do
         [1].each { burn_until_sampled }
       end,
       proc { burn_until_sampled }]
    end

    def render(template) = template.result(binding)
  end

  TEMPLATE = "<h1></h1>\n<% [1].each do %>\n<% burn_until_sampled %>\n<% end %>\n"

  def test_a_method_made_of_a_block_has_its_owner_and_name
    order = Order.new
    assert_caller("NamesTest::Order#paid?") { order.paid? }
    assert_caller("NamesTest::Order#sent?") { order.sent? }
    assert_caller("NamesTest::Order#each_line") { order.each_line }
    assert_caller("NamesTest::Order#later", &order.later)
    frame = assert_caller("NamesTest::Order.open") { Order.open }
    assert_equal Order.method(:open).source_location.last, frame.line
    assert_equal File.realpath(__FILE__, @home), frame.file
  end

  def test_each_lambda_of_a_method_is_a_function_and_a_plain_block_is_not
    profile = Inprof.run(rate: 1000) { Order.new.rules.each(&:call) }
    rows = JSON.parse(profile.report(json: true))["functions"].select { _1["name"] == "NamesTest::Order#rules" }
    first = Order.instance_method(:rules).source_location.last
    assert_equal [0, 1, 2, 3], rows.map { _1["line"] - first }.sort
  end

  def test_a_computed_name_loses_its_ids_and_hashes_and_nothing_else
    names = { /on_save/ => "on_save_*", /_callback/ => "_callback_*", /check/ => "check_*",
              /render4/ => "render404", /iso/ => "iso_27001_audit" }
    names.each do |pattern, name|
      method = Order.instance_methods(false).grep(pattern).first
      assert_caller("NamesTest::Order##{name}") { Order.new.public_send(method) }
    end
  end

  def test_an_owner_without_a_name_is_told_by_the_nearest_that_has_one
    assert_caller("#<refinement:String@NamesTest::Shout>#shout") { "".shout }
    assert_caller("NamesTest::Order.build") { Order.build }
    grandchild = Class.new(Class.new(Base)) { def work = burn_until_sampled }
    assert_caller("#<Class < NamesTest::Base>#work") { grandchild.new.work }
    assert_caller("#<Class < Struct>#work") { Struct.new(:a) { def work = burn_until_sampled }.new.work }
    assert_caller("#<Module>.work") { Module.new { def self.work = burn_until_sampled }.work }
    assert_caller("NamesTest::Order#forwarded") { Order.new.forwarded }
  end

  def test_a_template_has_its_own_file_and_lines_whatever_it_is_bound_to
    named = ERB.new(TEMPLATE).tap { _1.filename = "/srv/views/orders/_row.html.erb" }
    page = Class.new.tap { named.def_method(_1, "render()", named.filename) }.new
    [-> { Order.new.render(named) }, -> { named.result }, -> { page.render }].each do |render|
      frame = assert_caller("orders/_row.html.erb", &render)
      assert_equal [named.filename, 3], [frame.file, frame.line]
    end
    frame = assert_caller("(erb) in render") { Order.new.render(ERB.new(TEMPLATE)) }
    assert_equal ["(erb)", 3], [frame.file, frame.line]
  end

  private

  # Gives the frame that calls burn_until_sampled.
  def assert_caller(name, &work)
    stacks = sampled { work.call }.map(&:stack)
    calls = stacks.flat_map { _1.each_cons(2).to_a }
    frames = calls.filter_map { |frame, callee| frame if callee.name.end_with?("#burn_until_sampled") }
    assert_equal [name], frames.map(&:name).uniq
    frames.first
  end
end
