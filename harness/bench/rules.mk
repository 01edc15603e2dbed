.PHONY: bench
bench: all
	@harness/bench/speed $(abspath $(BUILD))/clgrade
