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

def shared_flags(name) = File.read("#{ROOT}/ext/core/#{name}").strip

def on_path?(command)
  program = command.shellsplit.first.to_s
  [*flags("PATH").split(":"), "/"].map { File.join(_1, program) }.any? { File.file?(_1) && File.executable?(_1) }
end

def builds?(compiler, header, expression = "0", library = nil)
  Dir.mktmpdir do |directory|
    File.write("#{directory}/probe.c", "#include <#{header}>\nint main(void) { return #{expression}; }\n")
    command = "#{compiler} #{flags("CPPFLAGS", "CFLAGS", "LDFLAGS")} probe.c #{library}"
    system(command, chdir: directory, %i[out err] => File::NULL)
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
  objects = Dir.glob("ext/#{pattern}.c", base: ROOT).map { "#{directory}/#{_1.sub(/c\z/, "o")}" }
  <<~RULES
    #{part} := #{objects.join(" ")}
    #{directory}/%.o: %.c
    \t@mkdir -p $(@D)
    \tcd -P #{source} && #{command} $(LAST_FLAGS) -MMD -MP -MT $@ -MF "$$OLDPWD/$(@:.o=.d)" \\
    \t\t-c -o "$$OLDPWD/$@" $*.c
  RULES
end

def write_stand_in
  version = File.read("#{ROOT}/include/inprof/common.h", encoding: "UTF-8")[/INPROF_VERSION (".+")/, 1]
  File.write("native.rb", %(require "inprof/unsupported"\nInprof::Native.stand_in_elsewhere(#{version})\n))
  File.write("Makefile", <<~MAKEFILE)
    sitearchdir = #{CONFIG["sitearchdir"]}
    all:
    clean:
    install:
    \t"#{RbConfig.ruby}" -run -e mkdir -- -p "$(DESTDIR)$(sitearchdir)/inprof"
    \t"#{RbConfig.ruby}" -run -e cp -- native.rb "$(DESTDIR)$(sitearchdir)/inprof"
  MAKEFILE
end

# Elsewhere the gem still installs, so that code with tags in it runs.
unless RUBY_ENGINE == "ruby" && RUBY_PLATFORM.match?(/\A(x86_64|aarch64)-.*linux/) && flags("WITHOUT_SAMPLER") != "1"
  write_stand_in
  exit
end

# Conda's Ruby names a compiler that is seldom installed, and that does not see the system's libraries.
compilers = flags("CC").empty? ? ["cc", CONFIG["CC"]] : [flags("CC")]
compiler = compilers.find { builds?(_1, "linux/perf_event.h") }
unless compiler
  warn "`#{compilers.first}` could not build a program; CC names another."
  refuse(["a C compiler"], also: PACKAGES.keys)
end

missing = {
  "make" => on_path?(ENV.fetch("MAKE", "make")),
  "Ruby's headers" => File.exist?("#{CONFIG["rubyhdrdir"]}/ruby.h"),
  # What is used of it is compiled from its headers.
  "msgpack-c" => builds?(compiler, "msgpack.h"),
  "zlib" => builds?(compiler, "zlib.h", "!zlibVersion()", "-lz"),
  # These two are loaded when they are first needed, so only their headers count here.
  "libunwind" => builds?(compiler, "libunwind.h", "UNW_INFO_FORMAT_IP_OFFSET"),
  "libdw" => builds?(compiler, "elfutils/libdwfl.h")
}.reject { |_, found| found }.keys
refuse(missing) if missing.any?

source = path_to_root
compile = "#{compiler} #{shared_flags("cflags")} -O2 -g -DINPROF_API= -Iinclude -Iext/core " \
          "#{flags("CPPFLAGS", "CFLAGS")} #{"-Werror" if flags("WERROR") == "1"}"
# NDEBUG, or the assertions in Ruby's inline functions would run in the signal handler.
ruby_flags = ["-DNDEBUG", "-Iext/ruby",
              *CONFIG.values_at("rubyhdrdir", "rubyarchhdrdir").map { "-isystem #{_1.shellescape}" }]
if CONFIG.values_at("CPPFLAGS", "CFLAGS").join(" ").match?(/-D(RUBY_DEBUG|VM_CHECK_MODE)\b(?!=0)/)
  ruby_flags << "-DINP_RUBY_ASSERTS=1"
end

makefile = <<~MAKEFILE
  sitearchdir = #{CONFIG["sitearchdir"]}
  OBJECT_DIR = objects
  vpath %.c #{source}
  vpath %.h #{source}
  #{"MAKEFLAGS += -j#{Etc.nprocessors}" if flags("MAKEFLAGS").empty?}

  LINK = #{compiler} #{flags("CFLAGS", "LDFLAGS")} #{shared_flags("ldflags")} -o $@ $(filter %.o,$^)
  PRODUCTS = native.so libinprof-preload.so libinprof-frozen.so inprof-uploader
  all: $(PRODUCTS)

  #{rules_for("CORE", "core/**/*", source, compile)}
  #{rules_for("RUBY", "ruby/**/*", source, [compile, *ruby_flags].join(" "), "#{RUBY_VERSION} #{RUBY_REVISION}")}
  #{rules_for("PYTHON", "{preload/**/*,python/layout,python/{capture,vm}/*}", source, "#{compile} -Iext/python")}
  #{rules_for("UPLOADER", "command/uploader", source, "#{compile} -DNDEBUG")}
  OBJECTS = $(CORE) $(RUBY) $(PYTHON) $(UPLOADER)
  PRELOAD = $(filter-out %/frozen.o,$(foreach file,$(PYTHON),$(if $(findstring /ext/preload/,$(file)),$(file))))

  native.so: $(CORE) $(RUBY) Makefile
  \t$(LINK) -shared -lz -lm -ldl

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
