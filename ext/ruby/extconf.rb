# frozen_string_literal: true

# Writes the Makefile by hand: mkmf cannot build sources of one name from several folders, and it
# passes on the flags and the compiler of whichever machine built Ruby.

require "rbconfig"
require "shellwords"
require "tmpdir"

ROOT = File.expand_path("../..", __dir__)
CONFIG = RbConfig::CONFIG

def on_path?(command)
  program = command.shellsplit.first.to_s
  [*ENV.fetch("PATH", "").split(":"), "/"].any? { File.executable?(File.join(_1, program)) }
end

def refuse(what, debian, fedora, alpine)
  abort <<~MESSAGE
    inprof needs #{what}. Install it with one of:
      sudo apt-get install #{debian}
      sudo dnf install #{fedora}
      sudo apk add #{alpine}
  MESSAGE
end

def flags(name) = ENV.fetch(name, "")

def links?(compiler, header, library)
  Dir.mktmpdir do |directory|
    File.write("#{directory}/probe.c", "#include <#{header}>\nint main(void) { return 0; }\n")
    command = "#{compiler} #{flags("CPPFLAGS")} probe.c #{flags("LDFLAGS")} #{library}"
    system(command, chdir: directory, %i[out err] => File::NULL)
  end
end

abort "inprof runs on CRuby on Linux alone" unless RUBY_ENGINE == "ruby" && RUBY_PLATFORM.include?("linux")

compiler = [ENV.fetch("CC", nil), CONFIG["CC"], "cc"].compact.find { on_path?(_1) }
refuse("a C compiler", "build-essential", "gcc make", "build-base") unless compiler
refuse("Ruby's headers", "ruby-dev", "ruby-devel", "ruby-dev") unless File.exist?("#{CONFIG["rubyhdrdir"]}/ruby.h")
refuse("zlib", "zlib1g-dev", "zlib-devel", "zlib-dev") unless links?(compiler, "zlib.h", "-lz")
msgpack = %w[-lmsgpack-c -lmsgpackc].find { links?(compiler, "msgpack.h", _1) }
refuse("msgpack-c", "libmsgpack-dev", "msgpack-devel", "msgpack-c-dev") unless msgpack

# make cannot take a space in a prerequisite, so everything is reached through one link.
File.unlink("source") if File.symlink?("source")
File.symlink(ROOT, "source")
objects = Dir.glob("ext/{core,ruby}/**/*.c", base: ROOT).sort.map { "objects/#{_1.sub(/c\z/, "o")}" }
ruby_headers = CONFIG.values_at("rubyhdrdir", "rubyarchhdrdir").map { "-isystem #{_1.shellescape}" }

File.write("Makefile", <<~MAKEFILE)
  sitearchdir = #{CONFIG["sitearchdir"]}
  FLAGS = #{File.read("#{ROOT}/ext/core/cflags").strip} -O2 -g -DINPROF_API= #{"-Werror" if ENV["WERROR"] == "1"} \\
  \t-Isource/include -Isource/ext/core #{flags("CPPFLAGS")} #{flags("CFLAGS")}
  OBJECTS = #{objects.join(" ")}

  native.so: $(OBJECTS)
  \t#{compiler} -shared -o $@ $^ #{flags("LDFLAGS")} #{File.read("#{ROOT}/ext/core/ldflags").strip} #{msgpack} -lz

  objects/ext/ruby/%.o: FLAGS += -DNDEBUG -Isource/ext/ruby #{ruby_headers.join(" ")}
  objects/%.o: source/%.c
  \t@mkdir -p $(@D)
  \t#{compiler} $(FLAGS) -MMD -MP -c -o $@ $<

  install: native.so
  \tinstall -D -m 755 native.so "$(DESTDIR)$(sitearchdir)/inprof/native.so"

  clean:
  \trm -rf objects native.so

  .PHONY: install clean
  -include $(OBJECTS:.o=.d)
MAKEFILE
