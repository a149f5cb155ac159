# frozen_string_literal: true

# For whichever Ruby runs rake. The scripts in script/ cover every supported one.

require "rake/testtask"

BUILD = "build/rake/#{RUBY_VERSION}".freeze

# A variable, so that child processes find inprof too.
ENV["RUBYLIB"] = ["#{__dir__}/#{BUILD}/lib", "#{__dir__}/lib/ruby", *ENV.fetch("RUBYLIB", nil)].join(":")

directory BUILD

desc "Build the extension into #{BUILD}"
task compile: BUILD do
  ruby "-C", BUILD, "#{__dir__}/ext/ruby/extconf.rb", verbose: false
  sh "make", "--silent", "-C", BUILD, "install", "OBJECT_DIR=../../objects", "sitearchdir=lib", verbose: false
end

Rake::TestTask.new(test: :compile) do |task|
  task.libs = ["test/ruby"]
  task.pattern = "test/ruby/*/*_test.rb"
end

desc "Measure inprof beside stackprof and plain Ruby"
task benchmark: :compile do
  ruby "benchmark/ruby.rb", verbose: false
end

task default: :test
