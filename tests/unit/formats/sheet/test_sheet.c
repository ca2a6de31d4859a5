/* Tables as people save them give the runs of the clean file, or a message that names the cause. */
#include <string.h>

#include "../read_text.h"

#define HEADER "application,system,frequency,runtime,PAPI_TOT_CYC\n"
#define ROWS "lu,Thétis,2.1,1.5,3000000000\nbt,Thétis,2.4,1234.25,\n"

static void layouts_give_the_same_runs(void **state)
{
    (void)state;
    static const char *const tables[] = {
        HEADER ROWS,
        "```csv\n" HEADER "-,-,-,-,-\n" ROWS "```\n",
        HEADER "unit,,[MHz],(ms),cycles\nlu,Thétis,2100,1500,3000000000\nbt,Thétis,2400,1234250,\n",
        "\uFEFFApplication;System;Frequency;Runtime;papi_tot_cyc\r\nlu;Thétis;2,1;1,5;3.000.000.000\r\n"
        ";;;;\r\nbt;Thétis;2,4;1.234,25;NA\r\n;;;;\r\n",
        "Runs of May\n\napp\tmachine\tFrequency (MHz)\truntime [ms]\tcycles\n lu\u00A0\tThétis\t2100\t1500\t3e9\n"
        "bt\tThétis\t2400\t1234250\tn/a",
        "Runtime, frequency and power,,,,\nSystem: all\n\"Exported by \"\"me\"\",\non Monday\"\n\n" HEADER ROWS,
        "sep=,\n# 2 runs\n# " HEADER "# the first\nlu,Thétis,2.1,1.5,3000000000\n\nbt,Thétis,2.4,1234.25,-\n",
        "application,system,frequency,runtime,PAPI_TOT_CYC\rlu,Thétis,2.1,1.5,3000000000\rbt,Thétis,2.4,1234.25,\r",
        "\"application\", \"system\" ,\"frequency\",\"Runtime\n(s)\",\"PAPI TOT CYC\"\n"
        "\"lu\",\"Thétis\",\"2.1\",\"1.5\",\"3,000,000,000\"\n\"bt\",\"Thétis\",\"2.4\",\"1,234.25\",\"#N/A\"\n",
        "| application | system | frequency | runtime | PAPI_TOT_CYC |\n|:--|---|--:|---|---|\n"
        "| lu | Thétis | 2.1 | 1.5 | 3000000000 |\n| bt | Thétis | 2.4 | 1234.25 | |\n",
        "application  system  frequency  runtime  PAPI_TOT_CYC\n-----------  ------  ---------  -------  ------------\n"
        "lu           Thétis        2.1      1.5    3000000000\nbt           Thétis        2.4  1234.25            "
        "NA\n",
        "," HEADER "0,lu,Thétis,2.1,1.5,3000000000.0\n1,bt,Thétis,2.4,1234.25,NaN\n",
        HEADER "lu,Thétis,2.1,1.5,3000000000,\nbt,Thétis,2.4,1234.25,,\n",
        "application,system,frequency,runtime,PAPI_TOT_CYC,,\n" ROWS,
        HEADER "lu,Thétis,2.1,1.5,3000000000\n\uFEFF" HEADER "bt,Thétis,2.4,1234.25,\n",
        HEADER "lu,Thétis,2100 MHz,0m1.5s,3.0D+09\nbt,Thétis,2.4GHz,0:20:34.25,<not counted>\n",
        "application,system,freq_khz,Run time in min,runtime/s,counter:PAPI_TOT_CYC\n"
        "lu,Thétis,2100000,0.025,1.5,3 000 000 000\nbt,Thétis,2400000,,1234.25,\n",
    };
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        assert_same_runs(tables[i], "{\"application\": \"lu\", \"system\": \"Thétis\", \"frequency\": 2.1,"
                                    " \"runtime\": 1.5, \"counters\": {\"PAPI_TOT_CYC\": 3e9}}\n"
                                    "{\"application\": \"bt\", \"system\": \"Thétis\", \"frequency\": 2.4,"
                                    " \"runtime\": 1234.25}");
}

static void tables_from_scripts_give_the_same_runs(void **state)
{
    (void)state;
    static const char *const tables[] = {
        "\"threads\" \"runtime\"\n\"1\" 4 10.5\n\"2\" 8 93600\n",
        "\"threads\"\t\"runtime\"\n\"1\"\t4\t10.5\n\"2\"\t8\t93600\n",
        "# threads time\n4.0e+00 1.05e+01\n8.0e+00 9.36e+04\n",
        "#threads\ttime\n4\t10.5\n8\t93600\n",
        "# threads,runtime\n4,10.5\n8,93600\n",
        "|    | threads | runtime |\n|---:|---:|---:|\n|  0 | 4 | 10.5 |\n|  1 | 8 | 93600 |\n",
        "threads,runtime\n4,0 days 00:00:10.500000\n8,\"1 day, 2:00:00\"\n",
    };
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        assert_same_runs(tables[i], "num_omppn,runtime\n4,10.5\n8,93600\n");
    assert_text_refused("\"threads\" \"runtime\"\n\"1\" 4 10.5\n\"2\" 8\n", 3, NULL, "1 cell under 2");
    assert_text_refused("threads\truntime\n1\t4\t10.5\n", 2, NULL, "row numbers");
    assert_text_refused("app,runtime\nlu,4\nbt,6\nStd dev,1.4\n", 4, NULL, "a total or an average");
}

static void a_count_pasted_with_a_point_is_not_taken_for_a_fraction(void **state)
{
    (void)state;
    assert_text_refused("ranks\truntime\n500\t12\n2.000\t5\n", 3, "num_mpi", "ambiguous");
    assert_text_refused("param:n\truntime\n500\t12\n1.000\t25\n", 3, "n", "ambiguous");
    assert_text_refused("PAPI_L2_TCM\truntime\n123.456\t12\n", 2, "PAPI_L2_TCM", "ambiguous");
    assert_same_runs("ranks\truntime\n2.000\t5,5\n", "ranks,runtime\n2000,5.5\n");
    assert_same_runs("param:x\truntime\n1.125\t12.000\n", "param:x,runtime\n1.1250,12\n");
    assert_same_runs("ranks,runtime\n2.000,5.125\n", "ranks,runtime\n2,5.1250\n");
}

static void units_convert_to_the_bits_of_the_clean_value(void **state)
{
    (void)state;
    assert_same_runs("runtime (ms),power_cpu [mW],power_sys (kW)\n1500.3,100070,0.3333\n",
                     "runtime,power_cpu,power_sys\n1.5003,100.07,333.3\n");
    assert_same_runs("runtime (min),node_energy_sys (Wh)\n1.1,1.1\n", "runtime,node_energy_sys\n66,3960\n");
    assert_same_runs("runtime,node_energy_cpu (MJ),node_energy_mem (mJ)\n1e4,1,2e7\n",
                     "runtime,power_cpu,power_mem\n1e4,100,2\n");
    assert_same_runs("elapsed,nodes\n1-02:03:04,1\n", "runtime,nodes\n93784,1\n");
    assert_same_runs("runtime_min,nodes\n2,1\n", "runtime,nodes\n120,1\n");
    assert_text_warns("runtime_min,nodes\n2,1\n", "renamed_column", "in minutes");
    assert_same_runs("runtime_min,runtime_max\n2,3\n", "tag:runtime_min,tag:runtime_max\n2,3\n");
    assert_text_refused("runtime,cycles\nms,millions\n1,2\n", 2, NULL, "a plain count");
    assert_text_refused("runtime (s),nodes\nms,\n1,2\n", 2, "runtime", "heading's unit");
    assert_text_refused("app,Energy (J)\nlu,5\n", 1, NULL, "node_energy_sys");
    assert_text_refused("app,runtime (cycles)\nlu,5\n", 1, "runtime (cycles)", "takes s, ms");
    assert_text_refused("app,power_sys (MW)\nlu,5\n", 1, NULL, "takes W, kW");
    assert_text_refused("app,runtime (ms)\nlu,5 s\n", 2, "runtime", "heading's unit");
    assert_text_refused("app,runtime\nlu,12:30\n", 2, "runtime", "H:MM:SS");
    assert_text_refused("app,CPU energy (J)\nlu,5\n", 1, NULL, "node_energy_cpu");
    assert_text_refused("app,energy_gpu\nlu,5\n", 1, "energy_gpu", "job_energy_gpu");
}

static void the_file_settles_an_ambiguous_number(void **state)
{
    (void)state;
    assert_same_runs("app;runtime\na;1,234\nb;2,5\n", "app,runtime\na,1.234\nb,2.5\n");
    assert_same_runs("app;runtime\na;1.234\nb;2,5\n", "app,runtime\na,1234\nb,2.5\n");
    assert_same_runs("app;runtime\na;1,234\nb;2.5\n", "app,runtime\na,1234\nb,2.5\n");
    assert_same_runs("app;runtime\nb;0.125\na;1.234\n", "app,runtime\nb,0.125\na,1.234\n");
    assert_same_runs("runtime;frequency\n129,678;2,301\n", "runtime,frequency\n129.678,2.301\n");
    assert_same_runs("runtime\tnum_mpi\n2.500\t1.024\n", "runtime,num_mpi\n2500,1024\n");
    assert_same_runs("app,runtime,cycles\na,\"1,234\",\"1,234,567\"\n", "app,runtime,cycles\na,1234,1234567\n");
    assert_same_runs("app\truntime\na\t1.234\n", "{\"application\": \"a\", \"runtime\": 1.234}");
    assert_same_runs("app;runtime\na;1,5\nb;2.5\n", "app,runtime\na,1.5\nb,2.5\n");
    assert_text_warns("app;runtime\na;1.234\nb;2,5\n", "thousands_separator", "line 3 has a decimal comma");
}

static void a_number_that_stays_ambiguous_is_refused(void **state)
{
    (void)state;
    assert_text_refused("app,runtime\na,7\na,\"1,234\"\n", 3, "runtime", "ambiguous");
    assert_text_refused("app;runtime\na;1.234\n", 2, "runtime", "ambiguous");
    assert_text_refused("app;version;runtime\na;1,5;1,234\n", 2, "runtime", "ambiguous");
    assert_text_refused("app;runtime\na;2.5\nb;1.234\nc;2,5\n", 4, "runtime", "'1.234' on line 3 is ambiguous");
    assert_text_refused("app;runtime\na;1.234\nb;2,5\nc;2.5\n", 4, "runtime", "line 4 has a decimal point");
    assert_text_refused("app;runtime\na;2,5\nb;2.5\nc;1.234\n", 4, "runtime", "line 2 has a decimal comma");
    static const char *const malformed[] = {"1,23,4", "1.2.3", "12 34", "0x10", "inf", "1e999", "5%", "1e", "1,2345.6"};
    for (size_t i = 0; i < COUNT_OF(malformed); i++) {
        struct buffer table = {0};
        buffer_printf(&table, "app;runtime\na;%s\n", malformed[i]);
        assert_text_refused(table.data, 2, "runtime", "is not a number");
        buffer_free(&table);
    }
}

static void assert_date(const char *spelling, const char *clean)
{
    struct buffer table = {0}, json = {0};
    buffer_printf(&table, "runtime\tdate\n1\t%s\n", spelling);
    buffer_printf(&json, "{\"runtime\": 1, \"started_at\": \"%s\"}", clean);
    assert_same_runs(table.data, json.data);
    buffer_free(&table);
    buffer_free(&json);
}

static void dates_are_read_in_their_usual_spellings(void **state)
{
    (void)state;
    static const char *const days[] = {"2025-04-23",    "2025/4/23",
                                       "23.04.2025",    "23.4.25",
                                       "23/04/2025",    "4/23/25",
                                       "23 Apr 2025",   "April 23, 2025",
                                       "23-Apr-25",     "20250423",
                                       "23-04-2025",    "1745366400",
                                       "1745366400000", "Wednesday, 23 April 2025"};
    static const char *const moments[] = {"2025-04-23 14:05",
                                          "4/23/2025 2:05 PM",
                                          "23.04.2025, 14:05:00",
                                          "2025-04-23 16:05:00 +0200",
                                          "2025-04-23 14:05:00 UTC",
                                          "Wed Apr 23 14:05:00 UTC 2025",
                                          "Wed, 23 Apr 2025 09:05:00 -0500",
                                          "20250423T140500Z"};
    for (size_t i = 0; i < COUNT_OF(days); i++)
        assert_date(days[i], "2025-04-23T00:00:00Z");
    for (size_t i = 0; i < COUNT_OF(moments); i++)
        assert_date(moments[i], "2025-04-23T14:05:00Z");
    assert_date("4/4/2025 12:00:01.25 AM", "2025-04-04T00:00:01.25Z");
    assert_same_runs("runtime,date\n1,03/04/2025\n2,23/04/2025\n", "runtime,date\n1,2025-04-03\n2,2025-04-23\n");
    assert_same_runs("runtime,date\n1,03/04/2025\n2,04/23/2025\n", "runtime,date\n1,2025-03-04\n2,2025-04-23\n");
    assert_text_refused("runtime,date\n1,03/04/2025\n", 2, "started_at", "day or the month");
    assert_text_refused("runtime,date\n1,3/4/2025\n2,23/4/2025\n3,4/23/2025\n", 4, "started_at", "month first");
    assert_text_refused("runtime,date\n1,45750.5\n", 2, "started_at", "day number");
    assert_text_refused("runtime,date\n1,30.02.2025\n", 2, "started_at", "not a date");
    assert_text_refused("runtime,date\n1,2025-04-23 14:05 CST\n", 2, "started_at", "offset");
}

static void columns_become_fields_lists_and_tags(void **state)
{
    (void)state;
    assert_same_runs("Threads,ranks,param:size (MB),Tag: NA,compiler,counter:r01c2,metric:ipc,id,version,job\n"
                     "4,2,-5,none,gcc,7,1.2,99,1.10,007\n",
                     "{\"num_omppn\": 4, \"num_mpi\": 2, \"parameters\": {\"size (MB)\": -5}, \"version\": \"1.10\","
                     " \"tags\": {\"NA\": \"none\", \"compiler\": \"gcc\"}, \"counters\": {\"r01c2\": 7},"
                     " \"job_id\": \"007\"}");
    assert_same_runs("time,runtime,scaling_factor\n14:03:22,5,2\n",
                     "{\"runtime\": 5, \"tags\": {\"time\": \"14:03:22\", \"scaling_factor\": \"2\"}}");
    assert_text_warns("app,runtme,power_sys\na,1,2\n", "unknown_column", "'runtme' (did you mean runtime?)");
    assert_text_warns("application,time\na,1\n", "renamed_column", "'time' as runtime in s");
    assert_text_warns("runtime,PAPI_TOT_CYC (millions)\n1,2\n", "unknown_column", "(millions)");
    assert_text_refused("app,time\na,14:03:22\n", 2, "runtime", "started_at");
    assert_text_refused("app,time\na,1745366400\n", 2, "runtime", "time stamp");
    assert_text_refused("runtime,Runtime (ms)\n1,1000\n1,1\n", 3, "runtime", "two columns");
    assert_text_refused("papi_l1_dcm,counter:PAPI_L1_DCM\n1,2\n", 2, NULL, "two columns");
    assert_text_refused("app,runtime,tag:\na,1,x\n", 1, "tag:", "needs a name");
}

static void damaged_rows_are_refused_at_their_line(void **state)
{
    (void)state;
    assert_text_refused(HEADER "\"a\nb\",s,2,1,5\n\nlu,s,2,fast,5\n", 5, "runtime", "'fast'");
    assert_text_refused(HEADER ROWS "lu,s,2,1\n", 4, NULL, "4 cells under 5 headings");
    assert_text_refused(HEADER ROWS "lu,s,2,1,5,\n", 4, NULL, "decimal comma");
    assert_text_refused(HEADER ROWS "\"lu,s,2,1,5\n" ROWS, 4, NULL, "never closed");
    assert_text_refused(HEADER "\"l\"u,s,2,1,5\n", 2, NULL, "closing quotation mark");
    assert_text_refused(HEADER ROWS "#lu,s,2,1,5\n", 4, NULL, "commented out");
    assert_text_refused("app,,runtime\na,x,1\n", 2, NULL, "no heading");
    assert_text_refused("app,runtime,\na,1,5\n", 2, NULL, "no heading");
    assert_text_refused(HEADER ROWS "Total:,,4.5,1235.75,3000000000\n", 4, NULL, "a total");
    assert_same_runs("app,system,runtime\na,s,1\nsum,s,2\n", "runtime,system,app\n1,s,a\n2,s,sum\n");
    assert_same_runs("name,host,runtime\napp,cluster,1\n", "tag:name,tag:host,runtime\napp,cluster,1\n");
    assert_text_refused("app,system,runtimelu,s,1", 1, NULL, "--data-binary");
    assert_text_refused("title\n" HEADER, 2, NULL, "no rows");
    assert_text_refused("lu,s,2,1,5\n", 0, NULL, "header row");
    assert_text_warns("lu,s,2,1,5\n" HEADER ROWS, "rows_above_header", "line 1");
}

static void a_normalized_table_gives_counts(void **state)
{
    (void)state;
#define NORMALIZED "papi_tot_cyc,papi_tot_ins,papi_fp_ops,nruntime,power_cpu,scaling_factor\n"
    assert_same_runs(NORMALIZED "1,0.5,0.0,5e-10,0,4e9\n",
                     "{\"runtime\": 2, \"counter_scope\": \"per_processor\","
                     " \"counters\": {\"PAPI_TOT_CYC\": 4e9, \"PAPI_TOT_INS\": 2e9}}");
    assert_same_runs("papi_tot_cyc,papi_tot_ins,scaling_factor\n1,0.5,4e9\n",
                     "cycles,instructions,counter_scope\n4e9,2e9,per_processor\n");
    assert_text_refused(NORMALIZED "1,0.5,0,5e-10,0,\n", 2, "scaling_factor", "above 0");
    assert_text_refused(NORMALIZED ",0.5,0,5e-10,0,4e9\n", 2, "PAPI_TOT_CYC", "rates");
    assert_text_refused("runtime," NORMALIZED "3,1,0.5,0,5e-10,0,4e9\n", 2, "nruntime", "runtime is 3 s");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(layouts_give_the_same_runs),
        cmocka_unit_test(tables_from_scripts_give_the_same_runs),
        cmocka_unit_test(a_count_pasted_with_a_point_is_not_taken_for_a_fraction),
        cmocka_unit_test(units_convert_to_the_bits_of_the_clean_value),
        cmocka_unit_test(the_file_settles_an_ambiguous_number),
        cmocka_unit_test(a_number_that_stays_ambiguous_is_refused),
        cmocka_unit_test(dates_are_read_in_their_usual_spellings),
        cmocka_unit_test(columns_become_fields_lists_and_tags),
        cmocka_unit_test(damaged_rows_are_refused_at_their_line),
        cmocka_unit_test(a_normalized_table_gives_counts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
