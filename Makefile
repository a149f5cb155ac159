# Builds the C library, the command, the C example and the core's tests, into $(BUILD).
#   make                        libinprof.a, libinprof.so, inprof, what that preloads, and the uploader
#   make check SANITIZE=thread  the core's tests, plain or under the sanitizers named
#   make WITHOUT_SAMPLER=1      libinprof.a and an inprof that only read profiles, as on macOS
#   make instruments            what the benchmarks measure with

SYSTEM ?= $(shell uname -s | tr A-Z a-z)
ifeq ($(filter linux-x86_64 linux-aarch64,$(SYSTEM)-$(shell uname -m)),)
WITHOUT_SAMPLER := 1
endif
NO_SAMPLER := $(filter 1,$(WITHOUT_SAMPLER))

comma := ,
BUILD ?= build/c$(if $(NO_SAMPLER),-no-sampler)$(if $(SANITIZE),-$(subst $(comma),-,$(SANITIZE)))
CFLAGS ?= -O2 -g

MSGPACK := $(shell pkg-config --exists msgpack-c && echo msgpack-c || echo msgpack)
flags = $(shell cat ext/core/$(1) $(wildcard ext/core/platform/$(SYSTEM)/$(1)))
FLAGS := $(call flags,cflags) -Iinclude -Iext/core $(shell pkg-config --cflags $(MSGPACK)) $(CPPFLAGS)
# In the order that the packages' builds use, so that ccache shares their objects.
override CFLAGS += $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all) $(if $(WERROR),-Werror)
LIBRARIES ?= $(shell pkg-config --libs zlib)
LIBS := $(call flags,ldflags) $(LIBRARIES) -lm -ldl

objects = $(patsubst %.c,$(BUILD)/%.o,$(1))
# This gives the C files of the folders that ext/folders lists under any of the given conditions.
listed = $(foreach when,$(1),$(wildcard $(shell awk '$$1 == "$(when)" { print "ext/" $$2 "/*.c" }' ext/folders)))
ifdef NO_SAMPLER
CORE := $(call objects,$(filter ext/core/%,$(call listed,always $(SYSTEM) no_sampler)))
COMMAND := ext/command/no_sampler/main.c
PRODUCTS := libinprof.a inprof
else
CORE := $(call objects,$(filter-out $(call listed,darwin no_sampler),$(sort $(shell find ext/core -name '*.c'))))
COMMAND := ext/command/main.c
PRODUCTS := libinprof-preload.so libinprof-frozen.so libinprof.a libinprof.so inprof inprof-uploader
endif
TESTS := $(patsubst %.c,$(BUILD)/%,$(sort $(shell find test/core -name 'test_*.c')))
TEST_SUPPORT := $(call objects,$(wildcard test/core/support/*.c))
LINK = $(CC) $(FLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

FROZEN := $(call objects,ext/preload/frozen.c ext/python/layout.c \
	$(wildcard ext/python/capture/*.c ext/python/vm/*.c))
PRELOAD := $(call objects,$(filter-out %/frozen.c,$(sort $(shell find ext/preload -name '*.c'))))

all: $(addprefix $(BUILD)/,$(PRODUCTS))

$(BUILD)/%.o: %.c ext/core/cflags
	@mkdir -p $(@D)
	$(CC) $(FLAGS) $(CFLAGS) -MMD -MP -MT $@ -MF $(@:.o=.d) -c -o $@ $<

# It embeds these files through the assembler, which link-time optimisation cannot follow.
$(BUILD)/ext/core/report/html/assets.o: $(wildcard ext/core/report/html/page/*)
$(BUILD)/ext/core/report/html/assets.o: override CFLAGS += -fno-lto

$(BUILD)/libinprof.a: $(CORE)
	rm -f $@ && $(AR) rcs $@ $^

$(BUILD)/libinprof.so: $(CORE)
	$(LINK) -shared

$(BUILD)/ext/preload/%.o $(BUILD)/ext/python/%.o: FLAGS += -Iext/python

$(BUILD)/libinprof-preload.so: $(PRELOAD)
	$(CC) $(FLAGS) $(CFLAGS) $(LDFLAGS) -shared -o $@ $^ $(call flags,ldflags) -ldl

$(BUILD)/libinprof-frozen.so: $(FROZEN) $(BUILD)/libinprof.a
	$(LINK) -shared -Wl,--exclude-libs,ALL

$(BUILD)/inprof: $(call objects,$(COMMAND)) $(BUILD)/libinprof.a
	$(LINK)
	mkdir -p $(BUILD)/../share/inprof && ln -sfn $(CURDIR)/lib/boot $(BUILD)/../share/inprof/boot

$(BUILD)/inprof-uploader: $(BUILD)/ext/command/uploader.o $(BUILD)/libinprof.a
	$(LINK)

$(BUILD)/examples/%: $(BUILD)/examples/%.o $(BUILD)/libinprof.a
	$(LINK)

$(BUILD)/test/%.o: FLAGS += -Itest/core

$(BUILD)/test/core/libsupport.a: $(TEST_SUPPORT)
	rm -f $@ && $(AR) rcs $@ $^

$(TESTS): %: %.o $(BUILD)/test/core/libsupport.a $(BUILD)/libinprof.a
	$(LINK) -lcmocka

instruments: build/instruments.so
build/instruments.so: $(call objects,$(wildcard benchmark/instruments/*.c)) $(BUILD)/libinprof.a
	$(LINK) -shared -Wl,--exclude-libs,ALL

tests: $(TESTS)

# A program that cannot start a thread has no race for TSan to find.
check: $(TESTS)
	@set -e; for test in $(TESTS); do \
		symbols=$$(nm $$test); \
		case $(SANITIZE):$$symbols in thread:*pthread_create*) ;; thread:*) continue ;; esac; \
		$$test; \
	done

clean:
	rm -rf build/c build/c-*

.PHONY: all instruments tests check clean
.SECONDARY:
-include $(shell find $(BUILD) -name '*.d' 2>/dev/null)
