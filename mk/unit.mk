# Each tests/unit/**/test_*.c is one cmocka program; the other sources there are linked into all of them.
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(sort $(shell find tests/unit -name 'test_*.c')))
UNIT_SUPPORT := $(patsubst %.c,$(BUILD)/%.o,$(shell find tests/unit -name '*.c' ! -name 'test_*'))

$(BUILD)/libunit.a: $(UNIT_SUPPORT)
	@rm -f $@
	@$(AR) qcs $@ $^

$(UNIT_TESTS): %: %.o $(BUILD)/libunit.a $(BUILD)/libserver.a
	$(CC) $(PROJECT_CFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(SERVER_LIBS) -lcmocka

.PHONY: test-unit
test-unit: $(UNIT_TESTS)
	@set -e; for test in $^; do $$test >$$test.log 2>&1 || { cat $$test.log; exit 1; }; \
	    echo "$$test: $$(grep -c '^\[ *OK \]' $$test.log) passed"; done
