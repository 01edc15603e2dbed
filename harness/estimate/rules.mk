# The estimate must be the same on every processor.
$(call objects,estimate): override CFLAGS += -ffp-contract=off

all: $(patsubst harness/estimate/%,$(DATA)/gpus/%,$(wildcard harness/estimate/*.json))
$(DATA)/gpus/%.json: harness/estimate/%.json
	@mkdir -p $(@D)
	cp $< $@
