# frozen_string_literal: true

require "fileutils"
require "minitest/autorun"
require "open3"
require "tmpdir"

# What a user gets from gem and from Bundler, away from the checkout and with no Python.
class InstallTest < Minitest::Test
  ROOT = File.expand_path("../../..", __dir__)
  SPEC = Gem::Specification.load("#{ROOT}/inprof.gemspec")
  TOOLS = %w[apk apt-get as basename cc ccache cp dnf env git git-upload-pack ld make mkdir mv readelf rm sed
             sh uname].freeze
  GEM = [RbConfig.ruby, "-rrubygems/gem_runner", "-e", "Gem::GemRunner.new.run(ARGV)", "--"].freeze
  BUNDLE = [RbConfig.ruby, Gem.bin_path("bundler", "bundle")].freeze
  # It runs a command without the libraries that ruby:slim lacks.
  SLIM = ["#{ROOT}/test/support/without_libraries", "libmsgpack* libcurl* libunwind* libdw* libelf*"].freeze
  PROGRAM = <<~RUBY
    require "inprof"
    Inprof.run("cpu.inprof", rate: 1000) do
      Inprof.tag(route: "/cart") { 99_999.times.sum while Inprof.stats[:samples] < 20 }
    end
    puts $LOADED_FEATURES.grep(/native.so/)
  RUBY

  ELSEWHERE = <<~RUBY
    require "inprof"
    p [Inprof.tag({ a: 1 }, b: 2) { 7 }, Inprof.tag(a: 1).close, Inprof.current_tags, Inprof.running?, Inprof.stop,
       Inprof.stats[:samples]]
    puts Inprof::Rack.new(->(_) { [200, {}, []] }).call({ "REQUEST_METHOD" => "GET" }).first, Inprof::VERSION
    begin
      Inprof.run { raise "it ran" }
    rescue Inprof::Error => e
      puts e.message
    end
  RUBY

  # It prints all that the library and the command make of the released recordings. The first has a live file.
  EVERY_VIEW = <<~RUBY
    require "digest"
    require "inprof"
    $stdout.sync = true
    %w[v1 wall alloc import.inprof].each do |name|
      profile = Inprof.load(name)
      puts profile.stats, profile.samples.first(3), profile.filter(depth: 2).report
      puts profile.annotate, profile.diff(profile)
      [["report", name], ["annotate", name], ["diff", name, name], ["export", name, "-o", "out.html"]].each do |words|
        raise unless Inprof.const_get(:Native).command(["inprof", *words]).zero?
      end
      profile.save("out.pprof")
      puts %w[out.html out.pprof].map { Digest::SHA256.file(_1) }
    end
  RUBY

  BOOT = <<~RUBY
    Bundler.require
    puts Inprof.tag(a: 1) { 7 }, Inprof::VERSION, (Inprof.start rescue $!.message)
  RUBY

  WITH_ASSERTIONS = <<~RUBY
    require "inprof"
    def burn = ((1..99_999).each { _1 + 1 } while Inprof.stats[:samples] < 20)
    Inprof.run("cpu.inprof", rate: 1000) { burn }
    Inprof.run("wall.inprof", mode: :wall) { sleep 0.3 }
  RUBY

  def setup
    @home = File.realpath(Dir.mktmpdir)
    FileUtils.mkdir("#{@home}/bin")
    directories = ENV.fetch("PATH").split(":")
    TOOLS.each do |tool|
      found = directories.map { "#{_1}/#{tool}" }.find { File.executable?(_1) }
      File.symlink(found, "#{@home}/bin/#{tool}") if found
    end
    ["ruby", File.basename(RbConfig.ruby)].uniq.each { File.symlink(RbConfig.ruby, "#{@home}/bin/#{_1}") }
  end

  def teardown = FileUtils.remove_entry(@home)

  def test_the_gem_installs_into_an_empty_home
    execute(*GEM, "build", "inprof.gemspec", "--output", "#{@home}/inprof.gem", chdir: ROOT)
    # --norc, since conda's gemrc names a home that beats GEM_HOME.
    execute(*GEM, "install", "--norc", "--local", "--no-document", "inprof.gem")

    assert_empty SPEC.dependencies
    %w[LICENSE sig/inprof.rbs].each { assert_path_exists "#{@home}/gems/gems/#{SPEC.full_name}/#{_1}" }
    assert_includes execute(*SLIM, "ruby", "-e", PROGRAM), "#{@home}/gems/"
    assert_includes execute(*SLIM, "gems/bin/inprof", "report", "cpu.inprof", "--by", "route"), "/cart"
    assert_binaries_need_the_c_library_and_zlib_alone
    assert_equal "inprof #{SPEC.version}\n", execute("gems/bin/inprof", "--version")

    File.write("#{@home}/Gemfile", "")
    summary = execute("gems/bin/inprof", "run", *BUNDLE, "exec", "ruby", "-e", "p Inprof.running?")
    assert_match(/^true\n.* in 2 processes$/, summary)
  end

  def test_bundler_installs_from_git
    commit_the_sources("#{@home}/inprof")
    File.write("#{@home}/Gemfile", %(gem "inprof", git: "#{@home}/inprof"\n))
    execute(*BUNDLE, "install", "--local")

    assert_includes execute(*BUNDLE, "exec", "ruby", "-e", PROGRAM), "#{@home}/gems/"
    assert_includes execute(*BUNDLE, "exec", "inprof", "report", "cpu.inprof", "--by", "route"), "/cart"
    assert_match(/\Atrue\n.* in 1 process$/,
                 execute(*BUNDLE, "exec", "inprof", "run", "ruby", "-e", "p Inprof.running?"))

    Dir.glob("#{@home}/gems/**/native.so") { File.write(_1, "damaged") }
    assert_match(/\A7\n#{SPEC.version}\n.*native.so.*bundle pristine/, execute(*BUNDLE, "exec", "ruby", "-e", BOOT))
  end

  def test_elsewhere_it_installs_without_a_compiler_and_start_says_why_not
    execute(*GEM, "build", "inprof.gemspec", "--output", "#{@home}/inprof.gem", chdir: ROOT)
    execute(*GEM, "install", "--norc", "--local", "-N", "inprof.gem",
            env: { "WITHOUT_SAMPLER" => "1", "CC" => "false" })
    *lines, refusal = execute("ruby", "-w", "-e", ELSEWHERE).lines(chomp: true)

    assert_equal ["[7, nil, {}, false, nil, 0]", "200", SPEC.version.to_s], lines
    assert_match(/samples CRuby on Linux.*tags do nothing.*a C compiler/, refusal)
    assert_includes execute("gems/bin/inprof", "--help", succeeds: false), "without its sampler"
  end

  def test_without_the_sampler_every_view_is_what_it_is_with_it
    execute(*GEM, "build", "inprof.gemspec", "--output", "#{@home}/inprof.gem", chdir: ROOT)
    execute(*GEM, "install", "--norc", "--local", "-N", "inprof.gem", env: { "WITHOUT_SAMPLER" => "1" })
    Dir.glob("#{ROOT}/test/shared/formats/released/version-1*.tar.gz") { system("tar", "xf", _1, chdir: @home) }
    *lines, refusal = execute("ruby", "-w", "-e", ELSEWHERE).lines(chomp: true)
    views = execute("ruby", "-w", "-e", EVERY_VIEW)
    with_sampler = $LOAD_PATH.map { "-I#{_1}" }

    assert_equal ["[7, nil, {}, false, nil, 0]", "200", SPEC.version.to_s], lines
    assert_match(/samples CRuby on Linux.*it can only read profiles/, refusal)
    assert_includes views, "Cart#total"
    assert_equal execute("ruby", "--disable-gems", *with_sampler, "-e", EVERY_VIEW), views
    assert_includes execute("gems/bin/inprof", "attach", "--help", succeeds: false), "needs the sampler"
  end

  def test_missing_libraries_are_named_with_the_command_that_installs_them
    %w[msgpack.h zlib.h].each { File.write("#{@home}/#{_1}", "#error absent\n") }
    message = execute("ruby", "#{ROOT}/ext/ruby/extconf.rb", env: { "CPPFLAGS" => "-I#{@home}" }, succeeds: false)

    assert_includes message, "without msgpack-c and zlib"
    assert_match(/(apt-get install|dnf install|apk add) \S*msgpack\S* zlib/, message)
  end

  def test_a_missing_compiler_is_named
    message = execute("ruby", "#{ROOT}/ext/ruby/extconf.rb", env: { "CC" => "absent-cc" }, succeeds: false)

    assert_match(/absent-cc.*without a C compiler.*(install|add) gcc/m, message)
  end

  def test_a_ruby_with_assertions_is_known_by_its_flags
    known = ["-DRUBY_DEBUG=1", "-DVM_CHECK_MODE", "-DRUBY_DEBUG=0", "-DRUBY_DEBUG_ENV"].map do |flag|
      execute("ruby", "-e", "RbConfig::CONFIG['CPPFLAGS'] = ARGV[0]; load ARGV[1]", "--", flag,
              "#{ROOT}/ext/ruby/extconf.rb")
      File.read("#{@home}/Makefile").include?("-DINP_RUBY_ASSERTS=1")
    end

    assert_equal [true, true, false, false], known
  end

  def test_a_ruby_with_assertions_is_read_at_safe_points_alone
    execute(*GEM, "build", "inprof.gemspec", "--output", "#{@home}/inprof.gem", chdir: ROOT)
    execute(*GEM, "install", "--norc", "--local", "-N", "inprof.gem", env: { "CPPFLAGS" => "-DINP_RUBY_ASSERTS=1" })
    execute("ruby", "-e", WITH_ASSERTIONS)
    waits = execute("gems/bin/inprof", "report", "wall.inprof")

    assert_includes execute("gems/bin/inprof", "report", "cpu.inprof"), "Object#burn"
    assert_match(/^Caveat +this Ruby's threads cannot be read/, waits)
    refute_includes waits, "Kernel#sleep"
  end

  private

  def assert_binaries_need_the_c_library_and_zlib_alone
    binaries = Dir.glob("#{@home}/gems/extensions/**/inprof/*")
    listing = execute("readelf", "--dynamic", "--dyn-syms", "--wide", *binaries)

    assert_equal 4, binaries.size
    assert_equal %w[c z], listing.scan(/NEEDED.*\[lib(.*?)\.so/).flatten.uniq.sort - %w[m dl pthread rt]
    refute_includes listing, "msgpack"
  end

  def commit_the_sources(repository)
    [*SPEC.files, "inprof.gemspec"].each do |file|
      FileUtils.mkdir_p(File.dirname("#{repository}/#{file}"))
      FileUtils.cp("#{ROOT}/#{file}", "#{repository}/#{file}")
    end
    git = %w[git -c user.name=test -c user.email=test@example.com]
    [%w[init], %w[add .], %w[commit --message Sources]].each { execute(*git, *_1, chdir: repository) }
  end

  # With the compiler and the flags of script/test, ccache has all the objects already.
  def execute(*command, env: {}, chdir: @home, succeeds: true)
    variables = { "HOME" => @home, "PATH" => "#{@home}/bin", "GEM_HOME" => "#{@home}/gems",
                  **ENV.slice(*ENV.keys.grep(/\A(CC|CCACHE_.*|WERROR)\z/)) }
    output, status = Open3.capture2e(variables.merge(env), *command, chdir:, unsetenv_others: true)
    assert_equal succeeds, status.success?, output
    output
  end
end
