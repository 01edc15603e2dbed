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
