.PHONY: bench
bench: all
	@harness/bench/speed $(abspath $(BUILD))/clgrade

# x86-64 only, and it needs libclblast-dev.
$(BUILD)/bin-test/peers: $(BUILD)/obj/harness/bench/peers.o $(ARCHIVE)
	@mkdir -p $(@D)
	@$(CC) $(LDFLAGS) $^ $(LDLIBS) -lclblast -lOpenCL -o $@
