# frozen_string_literal: true

# The work. Each method prepares a program, and returns one piece of it.
module Programs
  PAGE = <<~HTML
    <% items.each_with_index do |item, index| %>
      <tr class="<%= index.even? ? "even" : "odd" %>"><td><%= ERB::Util.h(item[:name].capitalize) %>
      <td><%= format("%.2f", item[:price]) %><td><%= item[:tags].map(&:upcase).join(", ") %>
    <% end %>
  HTML

  TEXT = <<~RDOC
    = Carts

    A *cart* holds _items_, each with a +price+. See Cart#total[rdoc-label:total].

    * one item
      1. with a list inside
      2. of <tt>two</tt> entries
    [label] and a definition

      cart = Cart.new(items: [1, 2]).total { |item| item * 2 }
  RDOC

  class << self
    # A profiler that has tags replaces this.
    def tag(_route) = yield

    def erb
      require "erb"
      items = Array.new(100) { { name: "item <#{_1}>", price: _1 / 3.0, tags: %w[a b c].first(_1 % 4) } }
      -> { ERB.new(PAGE).result_with_hash(items:) }
    end

    def rdoc
      require "rdoc"
      -> { RDoc::Markup::ToHtml.new(RDoc::Options.new).convert(TEXT * 3) }
    end

    # Two chains of calls, each under its own tag, that take turns every few microseconds.
    def truth = method(:both_routes)

    def both_routes
      tag("cart") { cart_0 }
      tag("search") { search_0 }
    end

    { cart: 8, search: 12 }.each do |route, depth|
      depth.times do |level|
        class_eval <<~RUBY, __FILE__, __LINE__ + 1
          def #{route}_#{level}                               # def cart_0
            turns = 0                                         #   turns = 0
            turns += 1 while turns < 100                      #   turns += 1 while turns < 100
            #{"#{route}_#{level + 1}" if level + 1 < depth}   #   cart_1
          end                                                 # end
        RUBY
      end
    end
  end
end
