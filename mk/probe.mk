# The program through which tests/api/test_numeric.py compares the numerical routines with SciPy's.
$(BUILD)/tests/probe/numeric: $(BUILD)/tests/probe/numeric.o $(BUILD)/libserver.a
	$(CC) $(PROJECT_CFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(SERVER_LIBS)

test-api: $(BUILD)/tests/probe/numeric
