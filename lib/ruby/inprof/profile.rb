# frozen_string_literal: true

module Inprof
  # One call in a stack. Line 0 is unknown.
  Frame = Struct.new(:name, :file, :line)

  # One thread at one instant. The stack is root first, and the time is in seconds since the epoch.
  Sample = Struct.new(:stack, :tags, :values, :time, :pid, :thread_id, :thread_name, :thread_state) # rubocop:disable Lint/StructNewOverride

  # Samples that have been taken. Get one from Inprof.run, stop, snapshot or load.
  # The extension defines +save+ and +stats+.
  class Profile
    # Yields every sample, in order of time. Without a block, it gives an Enumerator.
    def samples(&block)
      block ? each_sample(Sample, Frame, &block) : enum_for(:samples)
    end

    # The hottest functions as text or, with +by+, the share of each value of that tag.
    def report(by: nil, tree: false, lines: false, json: false, limit: nil)
      render(["report", *Options.encode(by: by && Options.repaired(by), tree:, lines:, json:, limit:)], self)
    end

    # The hot lines amid their source, hottest function first.
    def annotate(limit: nil) = render(["annotate", *Options.encode(limit:)], self)

    # What has changed from this profile to +after+. +output+ is a page to write too.
    def diff(after, output: nil, shares: false, json: false, limit: nil)
      render(["diff", *Options.encode(output:, shares:, json:, limit:)], after)
    end

    # A narrower profile. A tag's value may be an Array, of which any will do. +only+ and +hide+ take
    # paths and modules, and +type+ is the sample type that views show. What matches nothing gives a warning.
    def filter(tags: nil, **filters)
      pairs = Options.encode_tags(tags.to_h)
      narrow(["filter", *pairs, *Options.encode_filters(filters)], pairs.size / 2).__send__(:with_warnings)
    end

    def inspect
      amounts = { "alloc" => "of allocations", "wall" => "%<wall>.3f s of wall time" }
      amount = amounts.fetch(stats[:mode].to_s, "%<cpu>.3f s of CPU")
      format("#<Inprof::Profile of %<samples>d samples, #{amount}>", stats)
    end

    private

    def with_warnings = tap { warnings.each { |message| warn "inprof: #{message}" } }
  end
end
