# Read after the Makefile, by script/fuzz and script/test.

FUZZERS := $(patsubst test/fuzz/%.c,$(BUILD)/%,$(wildcard test/fuzz/fuzz_*.c))

fuzzers: $(FUZZERS) $(BUILD)/seeds

$(FUZZERS): $(BUILD)/%: $(BUILD)/test/fuzz/%.o $(BUILD)/test/fuzz/exercise.o $(BUILD)/libinprof.a
	$(LINK) -fsanitize=fuzzer

$(BUILD)/seeds: $(BUILD)/test/fuzz/seeds.o $(BUILD)/test/core/libsupport.a $(BUILD)/libinprof.a
	$(LINK) -lcmocka

# The same targets without libFuzzer, so that any compiler builds them.
REPLAYERS := $(subst /fuzz_,/replay_,$(FUZZERS))

replayers: $(REPLAYERS) $(BUILD)/seeds

$(REPLAYERS): $(BUILD)/replay_%: $(addprefix $(BUILD)/test/fuzz/,fuzz_%.o replay.o exercise.o) \
		$(BUILD)/test/core/libsupport.a $(BUILD)/libinprof.a
	$(LINK) -lcmocka

replay: replayers
	@set -e; export FUZZ_SCRATCH=$$(mktemp -d); trap 'rm -rf "$$FUZZ_SCRATCH"' EXIT; cd "$$FUZZ_SCRATCH"; \
	targets="$(REPLAYERS:$(BUILD)/replay_%=%)"; mkdir $$targets; "$(CURDIR)/$(BUILD)/seeds"; \
	for target in $$targets; do "$(CURDIR)/$(BUILD)/replay_$$target" $$target/*; done

.PHONY: fuzzers replayers replay
