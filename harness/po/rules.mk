# Translations. `make update-po` adds new messages to each catalogue and drops those now unused.
CATALOGUES := $(wildcard harness/po/*.po)
TRANSLATED_SOURCES := $(sort $(shell find harness -name '*.[ch]' -not -path 'harness/tests/*'))
all: $(CATALOGUES:harness/po/%.po=$(DATA)/locale/clgrade-%/LC_MESSAGES/clgrade.mo)

$(DATA)/locale/clgrade-%/LC_MESSAGES/clgrade.mo: harness/po/%.po
	@mkdir -p $(@D)
	@msgfmt --check-format -o $@ $<

$(BUILD)/generated/clgrade.pot: $(TRANSLATED_SOURCES)
	@mkdir -p $(@D)
	@xgettext --from-code=UTF-8 -k_ -kN_ --flag=_:1:pass-c-format --add-location=file -o $@ $^

test-language: $(BUILD)/generated/clgrade.pot

.PHONY: update-po
update-po: $(BUILD)/generated/clgrade.pot
	@for catalogue in $(CATALOGUES); do \
	    msgmerge -q --no-fuzzy-matching --add-location=file $$catalogue $< | \
	        grep -v '^"POT-Creation-Date' | msgattrib --no-obsolete -w 100 -o $$catalogue.new && \
	    mv $$catalogue.new $$catalogue && msgfmt --statistics -o /dev/null $$catalogue || exit; done
