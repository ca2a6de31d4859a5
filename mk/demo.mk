# `make demo` goes from a fresh machine to fitted models; scripts/demo.sh says how.
.PHONY: demo
demo: setup
	@echo 'Building ...'
	@$(MAKE) $(PARALLEL) --silent all
	@scripts/demo.sh $(BUILD)
