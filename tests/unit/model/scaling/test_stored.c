/* A model stored by an earlier release must predict what it did then. Never regenerate a fixture: add one for each
 * new format. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "model/model.h"

static int load_fixture(void **state)
{
    *state = json_load_file("tests/fixtures/scaling/format-1.json", JSON_DECODE_INT_AS_REAL, NULL);
    return *state ? 0 : -1;
}

static int free_fixture(void **state)
{
    json_decref(*state);
    return 0;
}

static double number_at(const json_t *object, const char *key)
{
    assert_true(json_is_number(json_object_get(object, key)));
    return json_number_value(json_object_get(object, key));
}

static void assert_predicts(const struct model *model, const json_t *expected)
{
    static const char *const parts[] = {"value", "low", "high"};
    struct error err;
    struct run run;
    run_init(&run);
    run.num_mpi = number_at(expected, "num_mpi");
    run.nodes = number_at(expected, "nodes");
    numbers_add(&run.arena, &run.parameters, "n", number_at(expected, "n"));
    json_t *prediction = model_predict(model, &run, &err);
    for (size_t t = TARGET_RUNTIME; t <= TARGET_POWER_SYS; t++)
        for (size_t i = 0; i < COUNT_OF(parts); i++) {
            const json_t *then = json_object_get(json_object_get(expected, "prediction"), target_names[t]);
            double ratio =
                number_at(json_object_get(prediction, target_names[t]), parts[i]) / number_at(then, parts[i]);
            assert_true(fabs(ratio - 1) < 1e-12);
        }
    json_decref(prediction);
    run_free(&run);
}

static void format_1_predicts_as_it_did(void **state)
{
    struct error err;
    struct model *model = model_load(json_object_get(*state, "model"), &err);
    const json_t *cases = json_object_get(*state, "cases");
    assert_non_null(model);
    assert_int_equal(json_array_size(cases), 3);
    for (size_t i = 0; i < json_array_size(cases); i++)
        assert_predicts(model, json_array_get(cases, i));
    model_free(model);
}

static void a_damaged_model_is_refused(void **state)
{
    static const char *const keys[] = {"formula", "power_law", "rivals", "rival_weights", "ranges", "drift"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        struct error err;
        json_t *stored = json_deep_copy(json_object_get(*state, "model"));
        json_t *targets = json_object_get(json_object_get(stored, "state"), "targets");
        json_object_del(json_object_get(targets, "runtime"), keys[i]);
        assert_null(model_load(stored, &err));
        assert_int_equal(err.code, ERR_INTERNAL);
        json_decref(stored);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(format_1_predicts_as_it_did),
        cmocka_unit_test(a_damaged_model_is_refused),
    };
    return cmocka_run_group_tests(tests, load_fixture, free_fixture);
}
