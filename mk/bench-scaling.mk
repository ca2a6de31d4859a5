# The errors of scaling models on planted formulas, and on each DATASETS/*/runs.csv.
.PHONY: bench-scaling
bench-scaling: $(BUILD)/joulebookd
	JOULEBOOK_BUILD=$(BUILD) PYTHONPATH=tests/api /usr/bin/python3 tests/bench/scaling.py $(DATASETS)
