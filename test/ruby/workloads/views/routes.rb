# frozen_string_literal: true

# [OUTPUT]: a small service, with two routes, a second thread and work at the top level.

require_relative "../support"

module Shop
  class Cart
    def total = burn(0.1)
  end
end

def search
  Thread.current.name = "searcher"
  Inprof.tag(route: "/search", region: nil) { burn(0.05) }
end

Inprof.start(*ARGV, rate: 1000, tags: { region: "eu" })
Inprof.tag(route: "/cart") { Shop::Cart.new.total }
Inprof.snapshot
Thread.new { search }.join
Inprof.snapshot
burn(0.02)
