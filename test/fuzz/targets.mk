# Read after the Makefile, by script/fuzz.

FUZZERS := $(patsubst test/fuzz/%.c,$(BUILD)/%,$(wildcard test/fuzz/fuzz_*.c))

fuzzers: $(FUZZERS) $(BUILD)/seeds

$(FUZZERS): $(BUILD)/%: $(BUILD)/test/fuzz/%.o $(BUILD)/test/fuzz/exercise.o $(BUILD)/libinprof.a
	$(LINK) -fsanitize=fuzzer

$(BUILD)/seeds: $(BUILD)/test/fuzz/seeds.o $(BUILD)/test/core/libsupport.a $(BUILD)/libinprof.a
	$(LINK) -lcmocka

.PHONY: fuzzers
