# frozen_string_literal: true

# Allocates at three sites, in a pattern that repeats at the sampling's own interval. Prints the
# objects of each, by Ruby's own count.

require "json"
require_relative "../support"

def make(count)
  @kept = Object.new while (count -= 1) >= 0
end

def many = make(154)

def some = make(77)

def few = make(25)

objects = Hash.new(0)
Inprof.start("profiles/", mode: :alloc, alloc_interval: 32)
24.times do
  Inprof.tag(phase: "small") do
    250.times do
      %i[many some few].each do |site|
        before = GC.stat(:total_allocated_objects)
        send(site)
        objects[site] += GC.stat(:total_allocated_objects) - before
      end
    end
  end
  Inprof.snapshot # It empties the ring, which holds a batch however busy the machine is.
end
Inprof.stop
puts JSON.generate(objects:)
