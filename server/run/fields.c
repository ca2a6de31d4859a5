/* Reading and setting a run's plain fields through the table. */
#include "run/fields.h"

#include <string.h>

#include "base/number.h"
#include "base/text.h"
#include "run/normalize.h"

const char **field_text(struct run *run, const struct field *field)
{
    return (const char **)((char *)run + field->offset);
}

double *field_number(struct run *run, const struct field *field)
{
    return (double *)((char *)run + field->offset);
}

int64_t *field_moment(struct run *run, const struct field *field)
{
    return (int64_t *)((char *)run + field->offset);
}

const char *field_get_text(const struct run *run, const struct field *field)
{
    return *field_text((struct run *)run, field);
}

double field_get_number(const struct run *run, const struct field *field)
{
    double held = *field_number((struct run *)run, field);
    if (!field->derived || !isnan(held))
        return held;
    bool of_job = field->offset >= offsetof(struct run, job_energy);
    size_t first = of_job ? offsetof(struct run, job_energy) : offsetof(struct run, node_energy);
    enum domain domain = (enum domain)((field->offset - first) / sizeof(double));
    return of_job ? run_job_energy(run, domain) : run_node_energy(run, domain);
}

bool field_is_set(const struct run *run, const struct field *field)
{
    if (field->type == FIELD_TEXT)
        return field_get_text(run, field) != NULL;
    if (field->type == FIELD_MOMENT)
        return *field_moment((struct run *)run, field) != MOMENT_ABSENT;
    return !isnan(field_get_number(run, field));
}

static bool parse_number(const char *name, const char *unit, const char *text, double *value, struct error *err)
{
    size_t length = strlen(text);
    text = text_trim(text, &length);
    *value = NAN;
    return length == 0 || number_parse(text, length, value) ||
           error_set(err, ERR_INVALID, name, "%.100s must be a plain number%s%s, such as 12.5, not '%.100s'", name,
                     unit ? " in " : "", unit ? unit : "", text);
}

bool field_parse(struct run *run, const struct field *field, const char *text, struct error *err)
{
    if (field->type == FIELD_TEXT) {
        *field_text(run, field) = *text ? run_text(run, text) : NULL;
        return true;
    }
    if (field->type != FIELD_MOMENT)
        return parse_number(field->name, field->unit, text, field_number(run, field), err);
    *field_moment(run, field) = MOMENT_ABSENT;
    return !*text || clock_parse(text, field_moment(run, field)) ||
           error_set(err, ERR_INVALID, field->name,
                     "%s must be a date and time such as 2025-03-31T14:30:00Z, not '%.100s'%s", field->name, text,
                     strchr(text, ' ') && strchr(text, 'T') ? "; in a URL, write + as %2B" : "");
}

bool run_set(struct run *run, const char *name, const char *text, struct error *err)
{
    const struct field *field = field_find(name);
    if (field)
        return field_parse(run, field, text, err);
    if (!run_is_setting(name))
        return field_unknown(name, NULL, err);
    const char *key = run_text(run, strchr(name, ':') + 1);
    if (text_starts_with(name, "tag:")) {
        texts_add(&run->arena, &run->tags, key, run_text(run, text));
        return true;
    }
    double value;
    if (!parse_number(name, NULL, text, &value, err))
        return false;
    if (!isnan(value))
        numbers_add(&run->arena, text_starts_with(name, "param:") ? &run->parameters : &run->counters, key, value);
    return true;
}
