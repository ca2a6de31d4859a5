/* Ragged runs become one table, and its rows fall into the right groups. */
#include "../model/fitting.h"
#include "model/folds.h"

static void test_names_met_late_are_sorted_and_absent_before(void **state)
{
    (void)state;
    struct table table = table_of_text("{\"input\": \"n=3\", \"counters\": {\"PAPI_TOT_CYC\": 10, \"zeta\": 5}}\n"
                                       "{\"counters\": {\"PAPI_TOT_CYC\": 4, \"ZETA\": 1, \"alpha\": 8}}\n"
                                       "{\"input\": \"a=2\", \"runtime\": 7, \"counters\": {\"alpha\": 8}}\n");
    assert_int_equal(table.counter_count, 2);
    assert_string_equal(table.counter_names[0], "alpha");
    assert_string_equal(table.counter_names[1], "zeta");
    assert_true(isnan(table.rows[0].rates[0]) && table.rows[0].rates[1] == 0.5);
    assert_true(table.rows[1].rates[0] == 2 && table.rows[1].rates[1] == 0.25);
    assert_true(isnan(table.rows[2].rates[0]) && table.rows[2].measured[TARGET_RUNTIME] == 7);
    assert_string_equal(table.parameter_names[0], "a");
    assert_true(isnan(table.rows[0].parameters[0]) && table.rows[0].parameters[1] == 3);
    table_free(&table);
}

static void assert_folds(const char *text, const char *description, const size_t *groups)
{
    struct table table = table_of_text(text);
    struct folds folds = folds_make(&table, NULL, table.row_count);
    assert_string_equal(folds_describe(&folds, &table.arena), description);
    if (groups)
        assert_memory_equal(folds.group_of, groups, table.row_count * sizeof *groups);
    folds_free(&folds);
    table_free(&table);
}

static void test_repeats_stay_together(void **state)
{
    (void)state;
    assert_folds("application,num_mpi,runtime\nb,1,1\nA,2,2\nB,3,3\n", "each of 2 applications held out in turn",
                 (size_t[]){1, 0, 1});
    assert_folds("application,num_mpi,runtime\na,8,1\na,2,2\na,8,3\na,,4\n",
                 "each of 3 configurations held out in turn", (size_t[]){2, 1, 2, 0});
    assert_folds("application,runtime\na,1\na,2\n", "each of 2 runs held out in turn", (size_t[]){0, 1});
}

static void test_many_groups_share_ten_folds(void **state)
{
    (void)state;
    struct buffer text = {0};
    buffer_add_text(&text, "application,runtime\n");
    for (int i = 0; i < 30; i++)
        buffer_printf(&text, "app%d,1\n", i);
    assert_folds(text.data, "each of 30 applications held out in turn", NULL);
    buffer_add_text(&text, "one more,1\n");
    assert_folds(text.data, "31 applications held out in 10 folds", NULL);
    buffer_free(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_names_met_late_are_sorted_and_absent_before),
        cmocka_unit_test(test_repeats_stay_together),
        cmocka_unit_test(test_many_groups_share_ten_folds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
