WORKFLOW_TEMPLATES := $(wildcard harness/github/workflows/*.yml)
all: $(WORKFLOW_TEMPLATES:harness/github/%=$(DATA)/%)

$(DATA)/workflows/%.yml: harness/github/workflows/%.yml
	@mkdir -p $(@D)
	@cp $< $@

ACTIONLINT ?= $(or $(shell command -v actionlint),$(abspath $(BUILD))/actionlint/bin/actionlint)

$(abspath $(BUILD))/actionlint/bin/actionlint:
	@command -v micromamba >/dev/null || { echo "Install actionlint or micromamba." >&2; exit 1; }
	micromamba create -q -y -p $(abspath $(BUILD))/actionlint -c conda-forge actionlint

.PHONY: lint-workflows
lint-workflows: all $(ACTIONLINT)
	@harness/github/lint-workflows $(ACTIONLINT) $(abspath $(BUILD)/clgrade)
