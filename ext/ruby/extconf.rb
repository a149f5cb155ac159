# frozen_string_literal: true

# Writes the Makefile by hand: mkmf cannot build sources of one name from several folders, and it
# passes on the flags and the compiler of whichever machine built Ruby.

require "digest"
require "etc"
require "pathname"
require "rbconfig"
require "shellwords"
require "tmpdir"

ROOT = File.realpath("../..", __dir__)
CONFIG = RbConfig::CONFIG
SYSTEM = RUBY_PLATFORM[/linux|darwin/] if RUBY_ENGINE == "ruby" && [nil].pack("p").size == 8
HAS_SAMPLER = SYSTEM == "linux" && RUBY_PLATFORM.match?(/\A(x86_64|aarch64)-/) && ENV["WITHOUT_SAMPLER"] != "1"
INSTALL_COMMANDS = { "apt-get" => "apt-get install", "dnf" => "dnf install", "apk" => "apk add" }.freeze

# It was renamed in Debian 13 and Ubuntu 24.04.
def debian_msgpack_package
  release = File.exist?("/etc/os-release") ? File.binread("/etc/os-release") : ""
  release.match?(/=(bullseye|bookworm|focal|jammy)$/) ? "libmsgpack-dev" : "libmsgpack-c-dev"
end

# In the order of INSTALL_COMMANDS.
PACKAGES = {
  "a C compiler" => ["gcc libc6-dev", "gcc", "gcc musl-dev linux-headers"],
  "make" => %w[make make make],
  "Ruby's headers" => %w[ruby-dev ruby-devel ruby-dev],
  "msgpack-c" => [debian_msgpack_package, "msgpack-devel", "msgpack-c-dev"],
  "zlib" => %w[zlib1g-dev zlib-devel zlib-dev],
  "libunwind" => %w[libunwind-dev libunwind-devel libunwind-dev],
  "libdw" => %w[libdw-dev elfutils-devel elfutils-dev]
}.freeze

def flags(*names) = names.filter_map { ENV.fetch(_1, nil) }.join(" ")

def shared_flags(name)
  Dir.glob("ext/core/{,platform/#{SYSTEM}/}#{name}", base: ROOT).sort.map { File.read("#{ROOT}/#{_1}").strip }.join(" ")
end

# The C files that match, of the folders that ext/folders gives to this build.
def sources(pattern)
  conditions = File.readlines("#{ROOT}/ext/folders").grep(/\A\w/).to_h { _1.split.reverse }
  met = ["always", SYSTEM, HAS_SAMPLER ? "sampler" : "no_sampler"]
  files = Dir.glob("#{pattern}.c", base: "#{ROOT}/ext")
  files.select { met.include?(conditions.fetch(File.dirname(_1), "sampler")) }.map { "ext/#{_1}" }
end

def on_path?(command)
  program = command.shellsplit.first.to_s
  [*flags("PATH").split(":"), "/"].map { File.join(_1, program) }.any? { File.file?(_1) && File.executable?(_1) }
end

def builds?(compiler, header, expression = "0", library = nil)
  Dir.mktmpdir do |directory|
    File.write("#{directory}/probe.c", "#include <#{header}>\nint main(void) { return #{expression}; }\n")
    command = "#{compiler} #{shared_flags("cflags")} #{flags("CPPFLAGS", "CFLAGS", "LDFLAGS")} " \
              "#{directory.shellescape}/probe.c -o #{directory.shellescape}/probe #{library}"
    system(command, chdir: ROOT, %i[out err] => File::NULL)
  end
end

# +also+ is what could not be looked for: it is installed too, to save a second failure.
def refuse(missing, also: [])
  commands = INSTALL_COMMANDS.values.zip(PACKAGES.values_at(*(missing | also)).transpose).map do |command, packages|
    "    #{"sudo " unless Process.euid.zero?}#{command} #{packages.join(" ")}"
  end
  usable = commands.zip(INSTALL_COMMANDS.keys).filter_map { |command, manager| command if on_path?(manager) }
  abort "inprof cannot be built without #{missing.join(" and ")}. To install what it needs, run:\n\n" \
        "#{(usable.empty? ? commands : usable).join("\n")}\n\n"
end

# make cannot take a space in a prerequisite, so an awkward path is reached through a link.
def path_to_root
  relative = Pathname(ROOT).relative_path_from(Pathname.pwd.realpath).to_s
  return relative if relative.match?(%r{\A[\w./-]+\z})

  File.unlink("source") if File.symlink?("source")
  File.symlink(ROOT, "source")
  "source"
end

# Objects are filed under what made them, so that several Rubies can share one build of the core. The
# compiler runs in the project's root, as in the other builds, so that ccache sees one command.
def rules_for(part, pattern, source, command, interpreter = nil)
  directory = "$(OBJECT_DIR)/#{Digest::SHA256.hexdigest("#{command} #{interpreter}")[0, 12]}"
  objects = sources(pattern).map { "#{directory}/#{_1.sub(/c\z/, "o")}" }
  <<~RULES
    #{part} := #{objects.join(" ")}
    #{directory}/%.o: %.c
    \t@mkdir -p $(@D)
    \tcd -P #{source} && #{command} $(LAST_FLAGS) -MMD -MP -MT $@ -MF "$$OLDPWD/$(@:.o=.d)" \\
    \t\t-c -o "$$OLDPWD/$@" $*.c
  RULES
end

# Where not even reading can be built, the gem still installs, so that code with tags in it runs.
def install_stand_in(advice)
  version = File.read("#{ROOT}/include/inprof/common.h", encoding: "UTF-8")[/INPROF_VERSION (".+")/, 1]
  call = "Inprof::Native.stand_in_elsewhere(#{version}, #{advice.dump})"
  File.write("native.rb", %(require "inprof/unsupported"\n#{call}\n))
  File.write("Makefile", <<~MAKEFILE)
    sitearchdir = #{CONFIG["sitearchdir"]}
    all:
    clean:
    install:
    \t"#{RbConfig.ruby}" -run -e mkdir -- -p "$(DESTDIR)$(sitearchdir)/inprof"
    \t"#{RbConfig.ruby}" -run -e cp -- native.rb "$(DESTDIR)$(sitearchdir)/inprof"
  MAKEFILE
  exit
end

def missing_for_reading(compiler)
  {
    "make" => on_path?(ENV.fetch("MAKE", "make")),
    "Ruby's headers" => File.exist?("#{CONFIG["rubyhdrdir"]}/ruby.h"),
    # What is used of it is compiled from its headers.
    "msgpack-c" => builds?(compiler, "msgpack.h"),
    "zlib" => builds?(compiler, "zlib.h", "!zlibVersion()", "-lz")
  }.reject { |_, found| found }.keys
end

# These two are loaded when they are first needed, so only their headers count here.
def missing_for_sampling(compiler)
  {
    "libunwind" => builds?(compiler, "libunwind.h", "UNW_INFO_FORMAT_IP_OFFSET"),
    "libdw" => builds?(compiler, "elfutils/libdwfl.h")
  }.reject { |_, found| found }.keys
end

install_stand_in("Reading needs a 64-bit CRuby on Linux or macOS") unless SYSTEM

# Conda's Ruby names a compiler that is seldom installed, and that does not see the system's libraries.
compilers = flags("CC").empty? ? ["cc", CONFIG["CC"]] : [flags("CC")]
compiler = compilers.find { builds?(_1, HAS_SAMPLER ? "linux/perf_event.h" : "stdio.h") }
if HAS_SAMPLER
  unless compiler
    warn "`#{compilers.first}` could not build a program; CC names another."
    refuse(["a C compiler"], also: PACKAGES.keys)
  end
  missing = missing_for_reading(compiler) + missing_for_sampling(compiler)
  refuse(missing) if missing.any?
else
  missing = compiler ? missing_for_reading(compiler) : ["a C compiler", "msgpack-c"]
  how = " (`xcode-select --install`, `brew install msgpack`)" if SYSTEM == "darwin"
  advice = "To read them, install #{missing.join(" and ")}#{how}, and then run `gem pristine inprof`"
  install_stand_in(advice) if missing.any?
end

source = path_to_root
compile = "#{compiler} #{shared_flags("cflags")} -O2 -g -DINPROF_API= -Iinclude -Iext/core " \
          "#{flags("CPPFLAGS", "CFLAGS")} #{"-Werror" if flags("WERROR") == "1"}"
# NDEBUG, or the assertions in Ruby's inline functions would run in the signal handler.
ruby_flags = ["-DNDEBUG", "-Iext/ruby",
              *CONFIG.values_at("rubyhdrdir", "rubyarchhdrdir").map { "-isystem #{_1.shellescape}" }]
if CONFIG.values_at("CPPFLAGS", "CFLAGS").join(" ").match?(/-D(RUBY_DEBUG|VM_CHECK_MODE)\b(?!=0)/)
  ruby_flags << "-DINP_RUBY_ASSERTS=1"
end

# The extension gets Ruby's symbols from the interpreter that loads it.
extension, as_extension =
  SYSTEM == "darwin" ? ["native.bundle", "-shared -undefined dynamic_lookup"] : ["native.so", "-shared"]

makefile = <<~MAKEFILE
  sitearchdir = #{CONFIG["sitearchdir"]}
  OBJECT_DIR = objects
  vpath %.c #{source}
  vpath %.h #{source}
  #{"MAKEFLAGS += -j#{Etc.nprocessors}" if flags("MAKEFLAGS").empty?}

  LINK = #{compiler} #{flags("CFLAGS", "LDFLAGS")} #{shared_flags("ldflags")} -o $@ $(filter %.o,$^)
  PRODUCTS = #{extension} #{"libinprof-preload.so libinprof-frozen.so inprof-uploader" if HAS_SAMPLER}
  all: $(PRODUCTS)

  #{rules_for("CORE", "core/**/*", source, compile)}
  #{rules_for("RUBY", "ruby/**/*", source, [compile, *ruby_flags].join(" "), "#{RUBY_VERSION} #{RUBY_REVISION}")}
  #{rules_for("PYTHON", "{preload/**/*,python/layout,python/{capture,vm}/*}", source, "#{compile} -Iext/python")}
  #{rules_for("UPLOADER", "command/uploader", source, "#{compile} -DNDEBUG")}
  OBJECTS = $(CORE) $(RUBY) $(PYTHON) $(UPLOADER)
  PRELOAD = $(filter-out %/frozen.o,$(foreach file,$(PYTHON),$(if $(findstring /ext/preload/,$(file)),$(file))))

  #{extension}: $(CORE) $(RUBY) Makefile
  \t$(LINK) #{as_extension} -lz -lm -ldl

  # The command preloads these two into frozen Python programs. They need no Python to build.
  libinprof-preload.so: $(PRELOAD) Makefile
  \t$(LINK) -shared -ldl
  libinprof-frozen.so: $(CORE) $(filter-out $(PRELOAD),$(PYTHON)) Makefile
  \t$(LINK) -shared -Wl,--gc-sections,-S -lz -lm -ldl

  inprof-uploader: $(CORE) $(UPLOADER) Makefile
  \t$(LINK) -Wl,--gc-sections,-S -lz -lm -ldl

  # It embeds these files through the assembler, which link-time optimisation cannot follow.
  $(filter %/html/assets.o,$(OBJECTS)): $(wildcard #{source}/ext/core/report/html/page/*)
  %/html/assets.o: LAST_FLAGS = -fno-lto

  # By renaming, so that a program which is starting just then finds a whole library.
  install: $(PRODUCTS)
  \tmkdir -p "$(DESTDIR)$(sitearchdir)/inprof"
  \tfor file in $^; do cp $$file "$(DESTDIR)$(sitearchdir)/inprof/$$file.new" || exit; done
  \tcd "$(DESTDIR)$(sitearchdir)/inprof" && for file in $^; do mv $$file.new $$file; done

  clean:
  \trm -rf objects $(PRODUCTS)

  .PHONY: all install clean
  -include $(OBJECTS:.o=.d)
MAKEFILE
File.write("Makefile", makefile) unless File.exist?("Makefile") && File.read("Makefile") == makefile
