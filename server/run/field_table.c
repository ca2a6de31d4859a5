/* The table of a run's plain fields. The client builds it too, so it depends on nothing but base/text. */
#include "run/fields.h"

#include <string.h>

#include "base/text.h"

const char *const domain_names[DOMAIN_COUNT + 1] = {"sys", "cpu", "mem", "gpu", NULL};
const char *const power_names[DOMAIN_COUNT + 1] = {"power_sys", "power_cpu", "power_mem", "power_gpu", NULL};

static const char *const scopes[] = {"total", "per_node", "per_processor", NULL};
static const char *const modes[] = {"user", "all", NULL};
static const char *const visibilities[] = {"lab", "private", NULL};

#define AT(member) offsetof(struct run, member)

const struct field run_fields[] = {
    {"application", FIELD_TEXT, AT(application), NULL, false, NULL},
    {"system", FIELD_TEXT, AT(system), NULL, false, NULL},
    {"version", FIELD_TEXT, AT(version), NULL, false, NULL},
    {"executable", FIELD_TEXT, AT(executable), NULL, false, NULL},
    {"input", FIELD_TEXT, AT(input), NULL, false, NULL},
    {"scenario", FIELD_TEXT, AT(scenario), NULL, false, NULL},
    {"job_id", FIELD_TEXT, AT(job_id), NULL, false, NULL},
    {"started_at", FIELD_MOMENT, AT(started_at), NULL, false, NULL},
    {"frequency", FIELD_NUMBER, AT(frequency), "GHz", false, NULL},
    {"nodes", FIELD_WHOLE, AT(nodes), NULL, false, NULL},
    {"num_mpi", FIELD_WHOLE, AT(num_mpi), NULL, false, NULL},
    {"num_omppn", FIELD_WHOLE, AT(num_omppn), NULL, false, NULL},
    {"processors", FIELD_WHOLE, AT(processors), NULL, false, NULL},
    {"runtime", FIELD_NUMBER, AT(runtime), "s", false, NULL},
    {"power_sys", FIELD_NUMBER, AT(power[DOMAIN_SYS]), "W", false, NULL},
    {"power_cpu", FIELD_NUMBER, AT(power[DOMAIN_CPU]), "W", false, NULL},
    {"power_mem", FIELD_NUMBER, AT(power[DOMAIN_MEM]), "W", false, NULL},
    {"power_gpu", FIELD_NUMBER, AT(power[DOMAIN_GPU]), "W", false, NULL},
    {"node_energy_sys", FIELD_NUMBER, AT(node_energy[DOMAIN_SYS]), "J", true, NULL},
    {"node_energy_cpu", FIELD_NUMBER, AT(node_energy[DOMAIN_CPU]), "J", true, NULL},
    {"node_energy_mem", FIELD_NUMBER, AT(node_energy[DOMAIN_MEM]), "J", true, NULL},
    {"node_energy_gpu", FIELD_NUMBER, AT(node_energy[DOMAIN_GPU]), "J", true, NULL},
    {"job_energy_sys", FIELD_NUMBER, AT(job_energy[DOMAIN_SYS]), "J", true, NULL},
    {"job_energy_cpu", FIELD_NUMBER, AT(job_energy[DOMAIN_CPU]), "J", true, NULL},
    {"job_energy_mem", FIELD_NUMBER, AT(job_energy[DOMAIN_MEM]), "J", true, NULL},
    {"job_energy_gpu", FIELD_NUMBER, AT(job_energy[DOMAIN_GPU]), "J", true, NULL},
    {"counter_scope", FIELD_TEXT, AT(counter_scope), NULL, false, scopes},
    {"counter_mode", FIELD_TEXT, AT(counter_mode), NULL, false, modes},
    {"visibility", FIELD_TEXT, AT(visibility), NULL, false, visibilities},
    {"excluded", FIELD_TEXT, AT(excluded), NULL, false, NULL},
    {NULL, FIELD_TEXT, 0, NULL, false, NULL},
};

const char *const run_server_fields[] = {"id",       "upload",     "owner",   "uploaded_at",
                                         "warnings", "normalized", "metrics", NULL};

const struct field *field_find(const char *name)
{
    for (const struct field *field = run_fields; field->name; field++)
        if (field->name[0] == name[0] && strcmp(field->name, name) == 0)
            return field;
    return NULL;
}

bool field_unknown(const char *name, const char *const *others, struct error *err)
{
    if (strcmp(name, "energy") == 0 || text_starts_with(name, "energy_")) {
        const char *domain = strchr(name, '_') ? strchr(name, '_') + 1 : "";
        domain = text_index(domain, domain_names) >= 0 ? domain : "sys";
        return error_set(err, ERR_INVALID, name,
                         "'%.100s' does not say whose energy it is: use node_energy_%s for joules per node, or "
                         "job_energy_%s for joules of all nodes",
                         name, domain, domain);
    }
    struct arena arena = {0};
    const char **names = NULL;
    size_t count = 0;
    for (const struct field *field = run_fields; field->name || (others && *others);) {
        names = arena_grow(&arena, names, count, sizeof *names);
        names[count++] = field->name ? field++->name : *others++;
    }
    text_unknown(err, "field", name, arena_grow(&arena, names, count, sizeof *names));
    arena_free(&arena);
    return false;
}

bool run_is_setting(const char *name)
{
    return field_find(name) || text_starts_with(name, "param:") || text_starts_with(name, "tag:") ||
           text_starts_with(name, "counter:");
}
