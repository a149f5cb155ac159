# frozen_string_literal: true

# Holds sig/ against the running code: the two must have the same public constants and methods, and
# each method is called under rbs's runtime type checker.

require "inprof"
require "logger"
require "pathname"
require "rbs"
require "rbs/test"
require "tmpdir"

RBS.logger_level = :error
loader = RBS::EnvironmentLoader.new
loader.add(path: Pathname("#{__dir__}/../../sig"))
environment = RBS::Environment.from_loader(loader).resolve_type_names
builder = RBS::DefinitionBuilder.new(env: environment)

def compare(what, defined, declared)
  return if defined.sort == declared.sort

  abort "#{what}: sig/ lacks #{defined - declared}, and the code lacks #{declared - defined}"
end

def own_methods(definition)
  definition.methods.select { |_, method| method.defined_in == definition.type_name }.keys
end

declared = (environment.class_decls.keys + environment.constant_decls.keys).select { _1.namespace.path == [:Inprof] }
compare("Inprof's constants", Inprof.constants, declared.map(&:name))
functions = own_methods(builder.build_singleton(RBS::TypeName.parse("::Inprof")))
compare("Inprof", Inprof.singleton_methods(false), functions)
classes = [Inprof, Inprof::OTel].flat_map { |owner| owner.constants.map { owner.const_get(_1) } }.grep(Class)
classes.each do |owner|
  definition = builder.build_instance(RBS::TypeName.parse("::#{owner}"))
  compare(owner, owner.public_instance_methods(false), own_methods(definition))
end

tester = RBS::Test::Tester.new(env: environment)
[Inprof, *classes].each { tester.install!(_1, sample_size: 100, unchecked_classes: []) }

Dir.mktmpdir do |directory|
  Inprof.stats
  Inprof.stop
  Inprof.start(Pathname("#{directory}/first.inprof"), rate: 1000, tags: { service: "shop" }, timer: :auto)
  Inprof.running?
  Inprof.tag({ "http.route" => "/cart" }, tenant: 7) { Inprof.current_tags }
  Inprof.tag(route: "/cart").close
  Inprof.run { Inprof.tag(route: "/cart") { 2_000_000.times.sum } }
  Inprof.snapshot
  Inprof.stats
  Inprof.stop.save("#{directory}/second.inprof")

  profile = Inprof.load("#{directory}/second.inprof")
  profile.report(by: :route)
  profile.filter(tags: { route: "/cart" }, only: [Integer, __dir__], depth: 3, since: 0, type: :cpu).annotate(limit: 1)
  profile.diff(profile, shares: true)
  profile.stats
  profile.inspect
  profile.samples { nil }
  sample = profile.samples.find { _1.stack.any? }
  [sample, sample.stack.first].each { |struct| struct.members.each { struct.public_send(_1) } }
end
