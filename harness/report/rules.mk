PAGE := harness/report/page
PAGE_FILES := $(wildcard $(PAGE)/*.html $(PAGE)/*.css $(PAGE)/*.js)

all: $(DATA)/report
$(DATA)/report: $(PAGE_FILES) $(PAGE)
	@rm -rf $@ && mkdir -p $@
	@cp $(PAGE_FILES) $@

# Debian's eslint keeps its modules where a Node.js from elsewhere does not look.
.PHONY: lint-js
lint-js:
	NODE_PATH=/usr/share/nodejs eslint --format unix --max-warnings 0 $(PAGE)/*.js
	tsc --project $(PAGE)
