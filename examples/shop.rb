# frozen_string_literal: true

# A small shop that serves three routes for two tenants, and profiles itself.
#
#   ruby examples/shop.rb [OUTPUT]
#
# With an OUTPUT such as shop.pb.gz, it also saves the profile for `go tool pprof`.

require "erb"
require "inprof"
require "json"
require "zlib"

module Shop
  WORDS = %w[red steel kettle garden lamp oak table wool blanket mug].freeze

  # Products and their prices.
  class Catalog
    PAGE = ERB.new("<% prices.each do |name, price| %><li><%= ERB::Util.h(name) %>: <%= price.to_f %><% end %>")

    def self.build(size)
      pick = Random.new(1)
      new(Array.new(size) { [WORDS.sample(4, random: pick).join(" "), Rational(pick.rand(9999), 100)] }.to_h)
    end

    def initialize(prices)
      @prices = prices
    end

    def search = @prices.keys.min_by(5) { |name| (name.chars - "steal kettel".chars).size }

    def total = @prices.sum { |_, price| (price * Rational(119, 100)).round(2) }

    def page = PAGE.result_with_hash(prices: @prices)
  end

  ROUTES = { "/search" => :search, "/cart" => :total, "/browse" => :page }.freeze
  TENANTS = { small: Catalog.build(200), large: Catalog.build(1200) }.freeze

  def self.serve(route, tenant)
    Inprof.tag(route:, tenant:) { Zlib.deflate(JSON.generate([TENANTS[tenant].public_send(ROUTES[route])])) }
  end
end

profile = Inprof.run(output: ARGV[0], rate: 1000) do
  requests = Shop::ROUTES.keys.product(Shop::TENANTS.keys) * 30
  Array.new(4) { Thread.new { requests.each { |request| Shop.serve(*request) } } }.each(&:join)
end
puts profile.report, "", profile.report(by: "route")
