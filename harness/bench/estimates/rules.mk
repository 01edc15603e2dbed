# Estimates against an H100's measurements, for the kernels that the model was fitted to and the rest.
.PHONY: bench-estimates
bench-estimates: all $(BUILD)/bin-test/compare-estimates
	@harness/bench/estimates/expand $(BUILD)/estimates >$(BUILD)/estimates.list
	@for set in calibration held-back; do echo "== $$set"; \
	    grep "/$$set/" $(BUILD)/estimates.list | $(BUILD)/bin-test/compare-estimates; done

$(BUILD)/bin-test/compare-estimates: $(BUILD)/obj/harness/bench/estimates/compare.o $(ARCHIVE)
	@mkdir -p $(@D)
	@$(CC) $(LDFLAGS) $^ $(LDLIBS) -o $@
