all: $(DATA)/task-template

$(DATA)/task-template:
	@mkdir -p $(@D)
	ln -sfnr harness/authoring/template $@

.PHONY: verify-tasks
verify-tasks: all
	@$(TEST_ENVIRONMENT) $(BUILD)/clgrade task verify
