/* Packs are stored for good: the first version's bytes must stay readable, and damage must be noticed. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "formats/packed_runs.h"

static const char version_1[] = "\x01"                                 /* version */
                                "\x01\x06input\0\x01\x08runtime\0\x00" /* fields */
                                "\x81\x01\x02\x03\x01\x04"
                                "ann\0"                             /* id 129, upload, time, owner */
                                "\x04\x01\0\0\0\0\0\0\xf8\x3f"      /* input as the owner's text, 1.5 s */
                                "\x00\x01\x02x\0\0\0\0\0\0\0\0\x40" /* no parameter, counter x = 2 */
                                "\x01\x05\x02";                     /* tag x = "input" */

static bool keep_last(void *context, const struct run *run, struct error *err)
{
    (void)err;
    run_free(context);
    run_copy(context, run);
    return true;
}

static void reads_version_1(void **state)
{
    (void)state;
    struct run run;
    struct error err;
    run_init(&run);
    assert_true(run_pack_read(version_1, sizeof version_1 - 1, keep_last, &run, &err));
    assert_int_equal(run.id, 129);
    assert_string_equal(run.input, "ann");
    assert_true(run.runtime == 1.5 && isnan(run.frequency) && numbers_get(&run.counters, "x") == 2);
    assert_string_equal(texts_get(&run.tags, "x"), "input");
    run_free(&run);
}

static void refuses_a_run_cut_short(void **state)
{
    (void)state;
    enum { HEADER_SIZE = 20 };
    struct run run;
    struct error err;
    run_init(&run);
    for (size_t size = 0; size < sizeof version_1 - 1; size++)
        assert_int_equal(run_pack_read(version_1, size, keep_last, &run, &err), size == HEADER_SIZE);
    assert_int_equal(run.id, 0);
    run_free(&run);
}

static void spells_names_out_once(void **state)
{
    (void)state;
    struct run run, read;
    struct run_pack pack = {0};
    struct error err;
    run_init(&run);
    run_init(&read);
    run.input = "an input whose description is far longer than everything else that this run holds, numbers included";
    run.started_at = -1;
    numbers_add(&run.arena, &run.counters, "PAPI_TOT_CYC", 0.1);
    run_pack_add(&pack, &run);
    size_t first = pack.bytes.size;
    run.counters.items[0].value = 0x1p53 + 2;
    run_pack_add(&pack, &run);
    assert_in_range(pack.bytes.size - first, 1, 64);

    assert_true(run_pack_read(pack.bytes.data, pack.bytes.size, keep_last, &read, &err));
    assert_string_equal(read.input, run.input);
    assert_true(read.started_at == -1 && numbers_get(&read.counters, "PAPI_TOT_CYC") == 0x1p53 + 2);
    run_pack_free(&pack);
    run_free(&run);
    run_free(&read);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_version_1),
        cmocka_unit_test(refuses_a_run_cut_short),
        cmocka_unit_test(spells_names_out_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
