.PHONY: bench
bench: all $(BUILD)/bin-test/checkers
	@harness/bench/speed $(abspath $(BUILD))/clgrade
	@$(BUILD)/bin-test/checkers

$(BUILD)/bin-test/checkers: $(BUILD)/obj/harness/bench/checkers.o $(call objects,tests/support) $(ARCHIVE)
	@mkdir -p $(@D)
	@$(CC) $(LDFLAGS) $^ $(LDLIBS) -lcmocka -o $@

# x86-64 only, and it needs libclblast-dev.
$(BUILD)/bin-test/peers: $(BUILD)/obj/harness/bench/peers.o $(ARCHIVE)
	@mkdir -p $(@D)
	@$(CC) $(LDFLAGS) $^ $(LDLIBS) -lclblast -lOpenCL -o $@

# It needs NVIDIA's CUDA toolkit, and is built for this machine's GPU.
$(BUILD)/bin-test/peers-cuda: harness/bench/peers.cu
	@mkdir -p $(@D)
	@nvcc -O2 -arch=native $< -lcublas -o $@

# These need the toolkit and an NVIDIA GPU.
.PHONY: bench-events bench-sanitizer
bench-events: all
	@harness/bench/events $(BUILD)/clgrade
bench-sanitizer: $(BUILD)/bin-test/on_virtual
	@harness/bench/sanitizer/compare $(BUILD)/sanitizer $<

$(BUILD)/bin-test/on_virtual: $(call objects,bench/sanitizer tests/support) $(ARCHIVE)
	@mkdir -p $(@D)
	@$(CC) $(LDFLAGS) $^ $(LDLIBS) -lcmocka -o $@
