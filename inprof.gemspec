# frozen_string_literal: true

Gem::Specification.new do |spec|
  spec.name = "inprof"
  spec.version = File.read("#{__dir__}/include/inprof/common.h", encoding: "UTF-8")[/INPROF_VERSION "(.+)"/, 1]
  spec.summary = "An exact, embeddable sampling profiler with tags"
  spec.authors = ["The inprof authors"]
  spec.license = "MIT"
  spec.required_ruby_version = ">= 3.1"
  spec.requirements = ["make", "on Linux: a C compiler, msgpack-c, zlib, libunwind, libdw, and libcurl to push",
                       "on macOS, to read profiles: a C compiler and msgpack-c"]
  spec.metadata["rubygems_mfa_required"] = "true"

  spec.files = Dir.glob(
    %w[LICENSE README.md docs/*.md examples/*.rb exe/* ext/folders ext/core/**/{cflags,ldflags}
       ext/{core,preload,ruby}/**/*.{c,h}
       ext/command/uploader.c ext/python/{layout.c,layout.h,offsets.h} ext/python/{capture,vm}/*.{c,h}
       ext/core/report/html/page/*.{css,html,js} include/**/*.h lib/boot/**/*.{py,rb} lib/ruby/**/*.rb
       sig/**/*.rbs],
    base: __dir__
  )
  spec.require_paths = ["lib/ruby"]
  spec.extensions = ["ext/ruby/extconf.rb"]
  spec.bindir = "exe"
  spec.executables = ["inprof"]
end
