/* Writes MuMMI's run page: a title, the counts per processor, and the same counts per cycle. */
#include "formats/mummi_page.h"

#include <string.h>
#include <strings.h>

#include "run/normalize.h"

const char *const mummi_counters[] = {
    "papi_tot_cyc", "papi_tot_ins", "papi_l1_tcm", "papi_l2_tcm",  "papi_fml_ins", "papi_br_tkn", "papi_l2_ldm",
    "papi_l2_stm",  "papi_fdv_ins", "papi_br_cn",  "papi_tot_iis", "papi_ca_shr",  "papi_ca_cln", "papi_ca_itv",
    "papi_br_ntk",  "papi_br_msp",  "papi_fp_ins", "papi_res_stl", "papi_l1_ldm",  "papi_l1_stm", "papi_l2_tcw",
    "papi_l2_dca",  "papi_l2_dcr",  "papi_l2_dcw", "papi_l1_icm",  "papi_br_ins",  "papi_l1_dch", "papi_l1_dca",
    "papi_l1_dcm",  "papi_l1_tca",  "papi_l1_ica", "papi_fp_ops",  "papi_l2_ica",  "papi_tlb_dm", "papi_vec_ins",
    "papi_l2_dcm",  "papi_l2_icm",  "papi_l2_tch", "papi_l2_tca",  "papi_ld_ins",  "papi_sr_ins", "papi_tlb_im",
    "papi_hw_int",  "papi_l3_tcm",  NULL};

struct page_table {
    struct buffer headings, rule, values;
};

/* Keeps a name on its line and out of its neighbours' cells. */
static void add_name(struct buffer *out, const char *name, char separator)
{
    for (; name && *name; name++)
        buffer_add_char(out, (char)(*name == separator ? '/' : (unsigned char)*name < ' ' ? ' ' : *name));
}

static void add_column(struct page_table *table, const char *prefix, const char *name, double value)
{
    buffer_printf(&table->headings, "| %s", prefix);
    add_name(&table->headings, name, '|');
    buffer_add_char(&table->headings, ' ');
    buffer_add_text(&table->rule, "|---");
    buffer_add_text(&table->values, "| ");
    if (isfinite(value))
        buffer_add_number(&table->values, value);
    buffer_add_char(&table->values, ' ');
}

static bool is_mummi_counter(const char *name)
{
    for (const char *const *counter = mummi_counters; *counter; counter++)
        if (strcasecmp(name, *counter) == 0)
            return true;
    return false;
}

/* MuMMI's counters in its order, then whatever else the run holds. */
static void add_counters(struct page_table *table, const struct run *run, double factor, double divisor)
{
    add_column(table, "", "frequency", run->frequency);
    for (const char *const *name = mummi_counters; *name; name++)
        add_column(table, "", *name, numbers_get(&run->counters, *name) * factor / divisor);
    for (size_t i = 0; i < run->counters.count; i++) {
        const struct named_number *counter = &run->counters.items[i];
        if (!is_mummi_counter(counter->name))
            add_column(table, "counter:", counter->name, counter->value * factor / divisor);
    }
}

/* A table ends with two of MuMMI's database keys. Both are the run's id here. */
static void write_table(struct buffer *out, struct page_table *table, const char *key, const struct run *run)
{
    add_column(table, "", key, (double)run->id);
    add_column(table, "", "fk_apfid", (double)run->id);
    buffer_printf(out, "%s|\n%s|\n%s|\n", table->headings.data, table->rule.data, table->values.data);
    buffer_free(&table->headings);
    buffer_free(&table->rule);
    buffer_free(&table->values);
}

static void add_amount(struct buffer *out, double value, const char *words)
{
    if (isnan(value))
        buffer_add_char(out, '?');
    else
        buffer_add_number(out, value);
    buffer_add_text(out, words);
}

void mummi_write_run_page(struct buffer *out, const struct run *run)
{
    add_name(out, run->application, ';');
    buffer_add_text(out, "; ");
    add_name(out, run->system, ';');
    buffer_add_text(out, "; ");
    add_amount(out, run->processors, " processors\n");
    add_amount(out, run->num_mpi, " Nodes, ");
    add_amount(out, run->num_omppn, " Proc/Node\n");

    struct page_table counts = {0}, rates = {0};
    double factor = run_scope_factor(run, "per_processor");
    if (isnan(factor))
        buffer_printf(out, "Counts have the scope %s: the run does not say how many processors share them.\n",
                      run->counter_scope);
    add_counters(&counts, run, isnan(factor) ? 1 : factor, 1);
    write_table(out, &counts, "papiaid", run);

    buffer_add_char(out, '\n');
    add_counters(&rates, run, 1, run_cycles(run));
    add_column(&rates, "", "nruntime", run->runtime / run_scaling_factor(run));
    for (size_t domain = 0; domain < DOMAIN_COUNT; domain++)
        if (domain != DOMAIN_GPU || !isnan(run->power[domain]))
            add_column(&rates, "", power_names[domain], run->power[domain]);
    /* Without cycles, nruntime cannot carry the runtime. */
    if (isnan(run_cycles(run)) && !isnan(run->runtime))
        add_column(&rates, "", "runtime", run->runtime);
    add_column(&rates, "", "num_mpi", run->num_mpi);
    add_column(&rates, "", "num_omppn", run->num_omppn);
    write_table(out, &rates, "eamomid", run);
}
