# frozen_string_literal: true

module Inprof
  # Turns keywords into the text that the core's table of options takes.
  module Options
    FROM_STACKPROF = {
      out: "use output:",
      interval: "use rate:, in samples a second; interval: 1000 is rate: 1000",
      raw: "leave it out: every sample is always kept",
      aggregate: "leave it out: every view is made from the recording",
      ignore_gc: "leave it out: time in GC has a frame of its own",
      metadata: "use tags:"
    }.freeze

    class << self
      def encode(options)
        options.flat_map do |name, value|
          refuse_stackprof(name, value)
          [name.to_s, text_of(name, value)]
        end
      end

      # Ruby lets any method be given a block, and drops it without a word.
      def refuse_block(method)
        raise Error, Native::REFUSAL if defined?(Native::REFUSAL)

        raise ArgumentError, "#{method} takes no block, and would never run it"
      end

      def encode_tags(tags)
        tags.flat_map do |key, values|
          raise ArgumentError, "the tag #{key.inspect} needs at least one value" if values == []

          listed(values).flat_map { |value| [repaired(key), repaired(value)] }
        end
      end

      def encode_filters(filters)
        filters.compact.flat_map { |name, values| listed(values).flat_map { [name.to_s, filter_text(_1)] } }
      end

      # A tag's key or value, as the profile has it.
      def repaired(value)
        text = value.to_s
        text = text.b.force_encoding(Encoding::UTF_8) if text.encoding == Encoding::BINARY
        text = text.encode(Encoding::UTF_8, invalid: :replace, undef: :replace) if text.encoding != Encoding::UTF_8
        text.scrub { |bytes| "\uFFFD" * bytes.bytesize }
      end

      private

      def listed(values) = values.is_a?(Array) ? values : [values]

      def filter_text(value)
        case value
        when Time then value.strftime("%FT%T.%6N%:z")
        when Float then format("%.6f", value)
        else value.to_s
        end
      end

      def refuse_stackprof(name, value)
        advice = FROM_STACKPROF[name]
        raise ArgumentError, "#{name}: is stackprof's option: #{advice}" if advice
        return unless name == :mode && listed(value).map(&:to_s).include?("object")

        raise ArgumentError, "mode: :object is stackprof's: use mode: :alloc, and alloc_interval: for interval:"
      end

      def text_of(name, value)
        return if value.nil?
        return path_of(value) if name == :output

        case [name, value]
        in [_, String | Symbol | Integer | true | false] then value.to_s
        in [:auth, [String => user, String => password]] then "#{user}:#{password}"
        in [:labels | :mode, Array] then value.join(",")
        in [:headers, Hash] then header_lines(value)
        in [:server | :auth | :headers, _] then raise ArgumentError, "#{name}: cannot be this #{value.class}"
        else raise ArgumentError, "#{name}: cannot be #{value.inspect}"
        end
      end

      def header_lines(headers)
        headers.map do |name, value|
          raise ArgumentError, "headers: must have plain names, and no line breaks" if
            name.to_s.match?(/[:=\n]/) || value.to_s.include?("\n")

          "#{name}: #{value}\n"
        end.join
      end

      def path_of(value)
        File.path(value)
      rescue TypeError, EncodingError
        raise ArgumentError, "output: must be the path of a file or a directory, not #{value.inspect}"
      end
    end
  end
  private_constant :Options
end
