# `make install`, `make uninstall` and `make dist`.
PACKAGE := harness/package
DIST := $(BUILD)/dist
all: $(BUILD)/share/man/man1/clgrade.1 $(BUILD)/share/bash-completion/completions/clgrade

$(BUILD)/share/man/man1/clgrade.1: $(BUILD)/bin/clgrade $(PACKAGE)/write-manual $(PACKAGE)/manual.in
	@mkdir -p $(@D)
	@$(PACKAGE)/write-manual $< $(VERSION) >$(BUILD)/generated/clgrade.1
	@mv $(BUILD)/generated/clgrade.1 $@

$(BUILD)/share/bash-completion/completions/clgrade: $(PACKAGE)/completion.bash
	@mkdir -p $(@D)
	@cp $< $@

# Passed in the environment, a path needs no quoting.
.PHONY: install uninstall dist dist-source dist-deb
install uninstall: export DESTDIR := $(DESTDIR)
install uninstall: export PREFIX := $(PREFIX)
install: all
	@$(PACKAGE)/install-files $(BUILD)
uninstall:
	@$(PACKAGE)/install-files --remove

dist: dist-source dist-deb

# Only what git tracks: a checkout may also hold somebody's grades.
dist-source:
	@test -e .git || { echo "This is no git checkout. 'make dist-deb' needs none." >&2; exit 1; }
	@mkdir -p $(DIST)
	git archive --prefix=clgrade-$(VERSION)/ -o $(DIST)/clgrade-$(VERSION).tar.gz \
	    "$$(git stash create | grep . || echo HEAD)"

dist-deb: all
	@harness/install-packages $(DIST_PACKAGES)
	@$(PACKAGE)/build-deb $(BUILD) $(DIST) $(VERSION) $(RUN_PACKAGES)
