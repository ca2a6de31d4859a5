/* MuMMI's pages, pasted and written. */
#include <stdlib.h>
#include <string.h>

#include "formats/mummi_page.h"
#include "read_text.h"

#define LU_FIELDS "application,system,processors,num_mpi,num_omppn,frequency,counter_scope,runtime,PAPI_TOT_CYC"
#define LU_VALUES "LU,Test Cluster 2,8,4,2,2.5,per_processor,2,4e9"
#define POWER_FIELDS ",power_sys,power_cpu,power_mem"
#define POWER_VALUES ",300.5,200.25,40.125"
#define LU LU_FIELDS POWER_FIELDS ",PAPI_TOT_INS,PAPI_L2_TCM\n" LU_VALUES POWER_VALUES ",2e9,1e6\n"

/* Frees `text` and returns it with every `from` replaced. */
static char *replaced(char *text, const char *from, const char *to)
{
    struct buffer out = {0};
    const char *at = text;
    assert_non_null(strstr(text, from));
    for (const char *found; (found = strstr(at, from)); at = found + strlen(from))
        buffer_printf(&out, "%.*s%s", (int)(found - at), at, to);
    buffer_add_text(&out, at);
    free(text);
    return out.data;
}

static char *run_page(void)
{
    return text_of_file("tests/fixtures/mummi/run-page.txt");
}

static char *training_page(void)
{
    return text_of_file("tests/fixtures/mummi/training-page.txt");
}

static void assert_page_refused(char *page, long line, const char *words)
{
    assert_text_refused(page, line, NULL, words);
    free(page);
}

static void assert_partly_read(char *page, const char *clean)
{
    struct text_upload upload = {.partial = true};
    struct buffer json = {0};
    text_upload_read(&upload, page);
    assert_true(upload.ok);
    assert_int_equal(json_array_size(upload.warnings), 1);
    text_upload_print(&upload, &json);
    assert_same_runs(json.data, clean);
    buffer_free(&json);
    text_upload_free(&upload);
    free(page);
}

static void a_whole_run_page_is_read(void **state)
{
    (void)state;
    char *page = run_page();
    assert_same_runs(page, LU);
    page = replaced(replaced(replaced(replaced(page, "\n| ", "\n"), " |\n", "\r\n"), " |", "\t"), "|---", "");
    page = replaced(page, "\n|\n", "\n");
    assert_same_runs(page, LU);
    page = replaced(replaced(page, "\t\t", " 0 "), "\t", " ");
    assert_same_runs(page, LU);
    free(page);
    assert_text_refused("a; s; 1 processors\n1 Nodes, 1 Proc/Node\n\nfrequency papi_tot_cyc\n", 1, NULL,
                        "paste all of it");
    assert_page_refused(replaced(run_page(), "| 0.5 |", "| 0.7 |"), 1, "of one run");
    assert_page_refused(replaced(run_page(), "4 Nodes", "5 Nodes"), 8, "num_mpi");
    assert_page_refused(replaced(run_page(), "LU;", "LU; C;"), 1, "semicolons");
}

static void a_page_that_lost_cells_is_never_guessed_at(void **state)
{
    (void)state;
    assert_page_refused(replaced(run_page(), "| |", "|"), 5, "6 cells stand under 7 headings");
    assert_page_refused(replaced(run_page(), "| |", "|"), 5, "partial=true");
    assert_partly_read(replaced(run_page(), "| |", "|"), LU_FIELDS POWER_FIELDS "\n" LU_VALUES POWER_VALUES);
    assert_partly_read(replaced(replaced(run_page(), "| |", "|"), "| 200.25 ", ""), LU_FIELDS "\n" LU_VALUES);
}

static void a_written_page_has_counts_per_processor(void **state)
{
    (void)state;
    struct text_upload upload = text_accepted(LU_FIELDS ",counter:r01c2,power_gpu\n"
                                                        "L|U,a;b,8,4,2,2.5,total,2,32e9,8000,75\n");
    struct buffer page = {0};
    mummi_write_run_page(&page, &upload.runs[0]);
    assert_non_null(strstr(page.data, "L|U; a/b; 8 processors\n4 Nodes, 2 Proc/Node\n| frequency | papi_tot_cyc |"));
    assert_same_runs(page.data, LU_FIELDS ",counter:r01c2,power_gpu\nL|U,a/b,8,4,2,2.5,per_processor,2,4e9,1000,75\n");
    buffer_free(&page);
    text_upload_free(&upload);
}

static void a_training_page_is_regrouped_by_its_repeated_columns(void **state)
{
    (void)state;
    char *page = training_page();
    assert_same_runs(page, LU_FIELDS ",PAPI_TOT_INS,power_sys,executable,input\n"
                                     "lu,Test Cluster 2,8,4,2,2.5,per_processor,2,4e9,2e9,300.5,lu.x,"
                                     "\"\"\"class C\"\", n=162\"\n"
                                     "bt,Mira,1,1,1,1.6,per_processor,4,8e9,2e9,50,bt.x,\n");
    char *checked = replaced(replaced(training_page(), "\nlu", "\n\u2611 lu"), "\nbt", "\n\n[ ] bt");
    assert_same_runs(checked, page);
    free(checked);
    char *quoted = replaced(replaced(training_page(), "Train a", "a"), "Test Cluster 2", "\"Test Cluster 2\"");
    quoted = replaced(quoted, "\"class C\", n=162", "\"\"\"class C\"\", n=162\"");
    assert_same_runs(quoted, page);
    free(quoted);
    free(page);
    assert_page_refused(replaced(training_page(), "Mira", "Mira 2"), 7, "holds numbers like");
    assert_page_refused(replaced(training_page(), "bt.x", "bt x"), 7, "holds a space");
    assert_page_refused(replaced(training_page(), " 300.5", ""), 6, "cannot be told apart");
    assert_page_refused(replaced(training_page(), "300.5 4", "300.5 5"), 6, "same values");
}

static void the_example_gives_the_same_bits_however_it_is_pasted(void **state)
{
    (void)state;
    char *table = text_of_file("examples/mummi-stream.csv");
    for (const char *separator = "\t "; *separator; separator++) {
        struct buffer page = {0};
        bool quoted = false;
        buffer_printf(&page, "Create Training Set\nTrain%c", *separator);
        for (const char *at = table; *at; at++) {
            quoted ^= *at == '"';
            if (*at != '"')
                buffer_add(&page, *at == ',' && !quoted ? separator : at, 1);
        }
        assert_same_runs(page.data, table);
        page.data = replaced(page.data, "\nstream", "\n\tstream");
        assert_same_runs(page.data, table);
        free(page.data);
    }
    assert_page_refused(replaced(table, "empirical,2.301", "empirical,2.3"), 2, "two columns give frequency");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_whole_run_page_is_read),
        cmocka_unit_test(a_page_that_lost_cells_is_never_guessed_at),
        cmocka_unit_test(a_written_page_has_counts_per_processor),
        cmocka_unit_test(a_training_page_is_regrouped_by_its_repeated_columns),
        cmocka_unit_test(the_example_gives_the_same_bits_however_it_is_pasted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
