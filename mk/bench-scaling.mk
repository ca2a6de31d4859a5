# The errors of scaling models on planted formulas, and on each DATASETS/*/runs.csv.
.PHONY: bench-scaling
bench-scaling: $(BUILD)/joulebookd
	@$(INSTALL_PACKAGES) python3-numpy
	JOULEBOOK_BUILD=$(BUILD) PYTHONPATH=tests/api /usr/bin/python3 tests/bench/scaling.py $(DATASETS)
