/* perf's grammar and its extensions, against values worked out from their definitions. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <string.h>

#include "expr/catalog.h"
#include "expr/evaluate.h"

static struct catalog *catalog_of(const char *text, struct error *err)
{
    json_t *entries = json_pack("[{s:s, s:s}]", "MetricName", "tested", "MetricExpr", text);
    struct catalog *catalog = catalog_new("test", entries, NULL, err);
    json_decref(entries);
    return catalog;
}

static double value_of(const char *text)
{
    static const struct named_number counters[] = {{"1st", 3},         {"a", 6},    {"a-b", 9},
                                                   {"b", 4},           {"b:k", 1},  {"cpu/EV,cmask=1/", 5},
                                                   {"user_time", 3e9}, {"x `y", 7}, {"zero", 0}};
    static const struct named_number literals[] = {{"smt_on", 1}, {"cpuid", 0x410fd492}, {"source_count(a)", 2}};
    struct run run;
    run_init(&run);
    run.runtime = 2;
    run.counters = (struct numbers){(struct named_number *)counters, COUNT_OF(counters)};
    struct error err;
    struct catalog *catalog = catalog_of(text, &err);
    if (!catalog)
        fail_msg("%s: %s", text, err.message);
    const struct numbers known = {(struct named_number *)literals, COUNT_OF(literals)};
    double value = expr_evaluate(catalog->metrics[0].value, &(struct expr_scope){.run = &run, .literals = &known});
    catalog_free(catalog);
    run_free(&run);
    return value;
}

static const struct named_number values[] = {
    {"1 + 2 * 3 - 4 / 8", 6.5},
    {"10 - 3 - 2", 5},
    {"2 * -3 - -1", -5},
    {"7.9 % 3.9", 1},
    {"-7 % 3", -1},
    {".5 + 1. + 1e1 + 25e-2", 11.75},
    {"1st + 1", 4},
    {"a-b", 2},
    {"a\\-b", 9},
    {"B:K", 1},
    {"`x ``y`", 7},
    {"cpu@EV\\,cmask\\=1@", 5},
    {"cpu@EV\\,cmask=1@==5", 1},
    {"3 > 2 > 1", 0},
    {"1 + 1 < 3", 1},
    {"1 | 1 ^ 1", 1},
    {"1 ^ 1 & 0", 1},
    {"2 ^ 3", 0},
    {"2 & 4", 1},
    {"not 1 == 2", 1},
    {"1 or 1 and 0", 1},
    {"not 0 and 0", 0},
    {"1 if 0 else 2 if 0 else 3", 3},
    {"1 + 1 if 0 | 1 else 5", 2},
    {"a if #SMT_on else absent", 6},
    {"min(a, b) + max(a, 1 if 1 else 9)", 10},
    {"d_ratio(a, zero)", 0},
    {"d_ratio(a, b)", 1.5},
    {"has_event(a\\-b) + 2 * has_event(absent)", 1},
    {"source_count(A)", 2},
    {"strcmp_cpuid_str(0x410fd490)", 1},
    {"strcmp_cpuid_str(0x410fd493)", 0},
    {"strcmp_cpuid_str(0x410fd400)", 0},
    {"user_time / duration_time", 1.5},
    {"absent or 1", 1},
    {"absent and 0", 0},
    {"1e-200 * 1e-200", 0},
    {"a / zero", NAN},
    {"a % zero", NAN},
    {"min(a, absent)", NAN},
    {"d_ratio(absent, 0)", NAN},
    {"not absent", NAN},
    {"1 if absent else 1", NAN},
    {"#slots", NAN},
    {"NaN", NAN},
    {"1e200 * 1e200", NAN},
};

static void expressions_have_their_values(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        double value = value_of(values[i].name);
        if (isnan(values[i].value) ? !isnan(value) : value != values[i].value)
            fail_msg("%s is %g, not %g", values[i].name, value, values[i].value);
    }
}

static void errors_point_at_the_column(void **state)
{
    (void)state;
    static const struct named_text errors[] = {
        {"a +", "column 4: expected a number"},
        {"(a", "column 3: expected ')'"},
        {"a b", "column 3: expected an operator"},
        {"`é` $ 1", "column 5: unexpected '$'"},
        {"a if b", "column 7: expected 'else'"},
        {"1 + mix(a, b)", "column 5: unknown function 'mix'"},
        {"min(a)", "column 6: expected ','"},
        {"1 + 'a", "column 5: this ' is never closed"},
        {"1 + version", "column 5: version is text"},
        {"2 * 1e999", "column 5: the number"},
        {"a && b", "column 3: unexpected '&&'; write 'and'"},
        {"a\\", "column 2: unexpected"},
    };
    for (size_t i = 0; i < COUNT_OF(errors); i++) {
        struct error err;
        assert_null(catalog_of(errors[i].name, &err));
        if (!strstr(err.message, errors[i].value))
            fail_msg("%s gives: %s", errors[i].name, err.message);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(expressions_have_their_values),
                                       cmocka_unit_test(errors_point_at_the_column)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
