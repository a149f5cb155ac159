# frozen_string_literal: true

require "fiddle"

# The functions of benchmark/instruments.
module Instruments
  ROOT = File.dirname(__dir__)
  system("make", "--silent", "--no-print-directory", "instruments", chdir: ROOT, exception: true)
  LIBRARY = Fiddle.dlopen("#{ROOT}/build/instruments.so")

  {
    median_gap: [%i[long], :long],
    start_empty_handler: [%i[int], :int],
    start_bare_ruby_handler: [%i[int], :int],
    stop_handler: [[], :void],
    handler_nanoseconds: [[], :long]
  }.each do |name, signature|
    function = Fiddle::Function.new(LIBRARY[name.to_s], *signature, need_gvl: true)
    define_singleton_method(name) { |*arguments| function.call(*arguments) }
  end
end
