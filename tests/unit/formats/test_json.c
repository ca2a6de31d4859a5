/* Runs as JSON: its three shapes, the way back, and errors that point at their line. */
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "formats/json_reader.h"
#include "formats/run_json.h"
#include "read_text.h"

#define FIRST "{\"application\": \"a}\\\"\", \"runtime\": 1}"
#define SECOND "{\"application\": \"b\", \"runtime\": 2}"

static void every_shape_gives_the_same_runs(void **state)
{
    (void)state;
    static const char *const bodies[] = {
        FIRST "\n" SECOND "\n",
        "[" FIRST "," SECOND "]",
        "\uFEFF\r\n[\r\n\t" FIRST ",\r\n\t" SECOND "\r\n]\r\n",
        FIRST SECOND,
        "\uFEFF[" FIRST "]\n\n\uFEFF[" SECOND "]",
    };
    for (size_t i = 0; i < COUNT_OF(bodies); i++)
        assert_same_runs(bodies[i], "application,runtime\n\"a}\"\"\",1\nb,2\n");
    assert_same_runs("{\"job_id\": 81, \"runtime\": 1, \"nodes\": null, \"tags\": null}", "job_id,runtime\n81,1\n");
    assert_same_runs("[draft] runs\napp,runtime\nb,2\n", SECOND);
}

static void a_written_run_reads_back_whole(void **state)
{
    (void)state;
    char *text = text_of_file("tests/fixtures/json/full.json");
    struct text_upload upload = text_accepted(text);
    const struct run *run = &upload.runs[0];
    assert_int_equal(run->counters.count, 3);
    assert_true(numbers_get(&run->counters, "PAPI_TOT_INS") == 18446744073709551616.0);
    assert_string_equal(run->regions[1].parent, "solve");
    assert_true(run->traces[0].watts[2] == 121.3);

    json_t *object = run_to_json(run);
    const json_t *normalized = json_object_get(object, "normalized");
    assert_true(json_number_value(json_object_get(normalized, "scaling_factor")) == 2e10);
    assert_true(json_number_value(json_object_get(normalized, "nruntime")) == 10.1 / 2e10);
    assert_float_equal(json_number_value(json_object_get(object, "node_energy_sys")), 2000, 1e-3);
    assert_true(json_is_null(json_object_get(object, "power_gpu")));
    json_object_set_new(object, "metrics", json_object());
    struct buffer written = {0};
    json_write(&written, object);
    assert_same_runs(written.data, text);

    buffer_free(&written);
    json_decref(object);
    text_upload_free(&upload);
    free(text);
}

static void wrong_members_are_named(void **state)
{
    (void)state;
    assert_text_refused("[\n" FIRST ",\n\n{\"runtme\": 1}]", 4, "runtme", "runtime");
    assert_text_refused("{\n\"runtime\": 1,\n\"frequency\": 2100\n}", 3, "frequency", "GHz");
    assert_text_refused("{\"counter\": {}}", 1, "counter", "counters");
    assert_text_refused("{\"PAPI_TOT_CYC\": 1}", 1, "PAPI_TOT_CYC", "inside \"counters\"");
    assert_text_refused("{\"energy_cpu\": 1}", 1, "energy_cpu", "job_energy_cpu");
    assert_text_refused(FIRST "\n{\"runtime\": \"1\"}", 2, "runtime", "number");
    assert_text_refused("{\"version\": 1.10}", 1, "version", "");
    assert_text_refused("{\"counters\": {\"x\": \"1\"}}", 1, "x", "number");
    assert_text_refused("{\"tags\": {\"x\": 1}}", 1, "x", "text");
    assert_text_refused("{\"regions\": [{\"name\": \"a\"}, {\"name\": \"b\", \"call\": 1}]}", 1, "regions[1].call",
                        "calls");
    assert_text_refused("{\"traces\": [{\"domain\": \"cpu\", \"seconds\": [1, 0], \"watts\": [1, 1]}]}", 1,
                        "traces[0].seconds", "ascend");
    assert_text_refused("{\"traces\": [{\"domain\": \"cpu\", \"seconds\": [0, 1], \"watts\": [1]}]}", 1,
                        "traces[0].watts", "one length");
}

static void malformed_json_gets_its_line_and_cause(void **state)
{
    (void)state;
    assert_text_refused(FIRST "\n{\n\"runtime\": 1,\n}", 3, NULL, "comma after the last");
    assert_text_refused("[" FIRST ",\n]", 1, NULL, "comma after the last");
    assert_text_refused("```json\n" FIRST "\n```", 1, NULL, "Markdown");
    assert_text_refused("// mine\n" FIRST, 1, NULL, "comments");
    assert_text_refused("{\"input\": \"http://x\",\n\"runtime\": NaN}", 2, NULL, "null");
    assert_text_refused("{'runtime': 1}", 1, NULL, "double quotes");
    assert_text_refused("{\u201Cruntime\u201D: 1}", 1, NULL, "curly");
    assert_text_refused(FIRST ",\n" SECOND, 1, NULL, "[ and ]");
    assert_text_refused("[" FIRST "\n" SECOND "]", 2, NULL, "comma or ]");
    assert_text_refused("[" FIRST ",\n" SECOND, 2, NULL, "cut short");
    assert_text_refused(FIRST "\n{\"runtime\": 1\n" SECOND "\n" SECOND, 2, NULL, "cut short");
    assert_text_refused(FIRST "\n{\"runtime\": 1, \"runtime\": 2}", 2, NULL, "duplicate");
    assert_text_refused("[[1]]", 1, NULL, "JSON object");
    assert_text_refused("[]", 0, NULL, "no run");
}

static void one_run_cannot_fill_the_memory(void **state)
{
    (void)state;
    struct buffer body = {0};
    buffer_add_text(&body, "{\"regions\": [");
    for (int i = 0; i < JSON_RUN_CONTAINERS_MAX; i++)
        buffer_add_text(&body, "{},");
    buffer_add_text(&body, "{}]}");
    assert_text_refused(body.data, 1, NULL, "one run may take");
    buffer_free(&body);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_shape_gives_the_same_runs), cmocka_unit_test(a_written_run_reads_back_whole),
        cmocka_unit_test(wrong_members_are_named),         cmocka_unit_test(malformed_json_gets_its_line_and_cause),
        cmocka_unit_test(one_run_cannot_fill_the_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
