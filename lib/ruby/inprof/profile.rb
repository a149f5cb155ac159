# frozen_string_literal: true

module Inprof
  # One call in a stack. Line 0 is unknown.
  Frame = Struct.new(:name, :file, :line)

  # One thread at one instant. The stack is root first, and the time is in seconds since the epoch.
  Sample = Struct.new(:stack, :tags, :values, :time, :pid, :thread_id, :thread_name, :thread_state) # rubocop:disable Lint/StructNewOverride

  # Samples that have been taken. Get one from Inprof.run, stop, snapshot or load.
  # The extension defines +stats+.
  class Profile
    # Yields every sample, in order of time. Without a block, it gives an Enumerator.
    def samples(&block)
      block ? each_sample(Sample, Frame, &block) : enum_for(:samples)
    end

    # The hottest functions as text or, with +by+, the share of each value of that tag.
    def report(by: nil, tree: false, lines: false, json: false, limit: nil)
      Options.refuse_block("Inprof::Profile#report") if block_given?
      render(["report", *Options.encode(by: by && Options.repaired(by), tree:, lines:, json:, limit:)], self)
    end

    # The hot lines amid their source, hottest function first.
    def annotate(limit: nil)
      Options.refuse_block("Inprof::Profile#annotate") if block_given?
      render(["annotate", *Options.encode(limit:)], self)
    end

    # What has changed from this profile to +after+. +output+ is a page to write too, with the options of +save+.
    # +per+, :run or :second, overrides the basis. With a +fail_over+ such as "20%", Error is raised if anything
    # really grew by more, or if that cannot be told.
    def diff(after, output: nil, per: nil, fail_over: nil, shares: false, json: false, limit: nil, source: true, # rubocop:disable Metrics/ParameterLists
             drop_tags: nil)
      Options.refuse_block("Inprof::Profile#diff") if block_given?
      flags = Options.encode(output:, per:, "fail-over": fail_over, shares:, json:, limit:)
      render(["diff", *flags, *omissions(source, drop_tags)], after)
    end

    # Writes the format that the suffix names. Without +source+ a page gets no lines of code.
    # +drop_tags+ are keys to leave out, and one that the profile lacks gives a warning.
    def save(path, source: true, drop_tags: nil)
      Options.refuse_block("Inprof::Profile#save") if block_given?
      notes = write_file(path, omissions(source, drop_tags))
      notes.each_line(chomp: true) { |note| warn "inprof: #{note}" if note.start_with?("warning: ") }
      nil
    end

    # A narrower profile. A tag's value may be an Array, of which any will do. +only+ and +hide+ take
    # paths and modules, and +type+ is the sample type that views show. What matches nothing gives a warning.
    # A value that ends in <tt>*</tt> is a prefix, and a key that ends in <tt>!</tt> rules its values out.
    def filter(tags: nil, **filters)
      warn "inprof: only: the list is empty, so all code is kept" if filters[:only] == []
      Options.refuse_block("Inprof::Profile#filter") if block_given?
      pairs = Options.encode_tags(tags.to_h)
      narrow(["filter", *pairs, *Options.encode_filters(filters)], pairs.size / 2).__send__(:with_warnings)
    end

    def inspect
      amounts = { "alloc" => "of allocations", "wall" => "%<wall>.3f s of wall time" }
      amount = amounts.fetch(stats[:mode].to_s[/[^,]*/], "%<cpu>.3f s of CPU")
      format("#<Inprof::Profile of %<samples>d samples, #{amount}>", stats)
    end

    private

    def omissions(source, drop_tags)
      ["no-source", (!source).to_s, *Array(drop_tags).flat_map { |key| ["drop-tag", Options.repaired(key)] }]
    end

    def with_warnings = tap { warnings.each { |message| warn "inprof: #{message}" } }
  end
end
