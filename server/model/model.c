/* Checks a request, wraps the stored form, and hands everything else to the model's kind. */
#include "model/model.h"

#include <cblas.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "base/text.h"
#include "model/thresholds.h"

struct model {
    const struct model_kind *kind;
    void *state;
};

const char *const model_request_keys[] = {"kind",         "method",     "targets",    "counters",
                                          "max_counters", "parameters", "thresholds", NULL};

static const char *const kind_names[] = {"counters", "scaling", NULL};
static const char *const method_names[] = {"auto", "mummi", NULL};
static const struct model_kind *const kinds[] = {&counters_kind, &scaling_kind, NULL};

static const struct model_kind *kind_find(const char *name, struct error *err)
{
    for (const struct model_kind *const *kind = kinds; *kind; kind++)
        if (text_equal((*kind)->name, name))
            return *kind;
    error_set(err, ERR_INVALID, "kind", "this release has no model of kind '%s'", name ? name : "");
    return NULL;
}

static bool is_given(const json_t *request, const char *key)
{
    const json_t *value = json_object_get(request, key);
    return value && !json_is_null(value);
}

static bool check_choice(const char *key, const char *what, const char *name, const char *const *choices,
                         struct error *err)
{
    if (text_index(name, choices) >= 0)
        return true;
    text_unknown(err, what, name, choices);
    return error_set(err, ERR_INVALID, key, "%s", err->message);
}

static bool check_names(const json_t *request, const char *key, size_t least, struct error *err)
{
    if (!is_given(request, key))
        return true;
    const json_t *names = json_object_get(request, key);
    bool valid = json_is_array(names) && json_array_size(names) >= least;
    for (size_t i = 0; valid && i < json_array_size(names); i++)
        valid = json_string_length(json_array_get(names, i)) > 0;
    return valid || error_set(err, ERR_INVALID, key, "%s must be a list of %snames; leave it out to use all", key,
                              least ? "one or more " : "");
}

static bool check_targets(const json_t *request, struct error *err)
{
    if (!check_names(request, "targets", 1, err))
        return false;
    const json_t *targets = json_object_get(request, "targets");
    for (size_t i = 0; i < json_array_size(targets); i++)
        if (!check_choice("targets", "target", json_string_value(json_array_get(targets, i)), target_names, err))
            return false;
    return true;
}

static bool check_only_for(const json_t *request, const char *key, bool applies, const char *what, struct error *err)
{
    return applies || !is_given(request, key) ||
           error_set(err, ERR_INVALID, key, "%s applies only to %s; leave it out", key, what);
}

size_t model_minimum_runs(const char *kind)
{
    return text_equal(kind, "scaling") ? MODEL_SCALING_RUNS_MIN : MODEL_RUNS_MIN;
}

const char *model_request_method(const json_t *request)
{
    int method = is_given(request, "method")
                     ? text_index(json_string_value(json_object_get(request, "method")), method_names)
                     : 0;
    return method_names[method];
}

bool model_request_wants(const json_t *request, enum target target)
{
    const json_t *targets = json_object_get(request, "targets");
    for (size_t i = 0; i < json_array_size(targets); i++)
        if (text_equal(json_string_value(json_array_get(targets, i)), target_names[target]))
            return true;
    return json_array_size(targets) == 0;
}

bool model_request_check(const json_t *request, const char **kind, const char **method, struct error *err)
{
    const char *kind_name = kind_names[0], *method_name = method_names[0];
    if (!json_get_text(request, "kind", &kind_name, err) || !check_choice("kind", "kind", kind_name, kind_names, err) ||
        !json_get_text(request, "method", &method_name, err) ||
        !check_choice("method", "method", method_name, method_names, err))
        return false;
    *kind = kind_names[text_index(kind_name, kind_names)];
    *method = model_request_method(request);
    bool counters = text_equal(*kind, "counters");
    if (!counters && !text_equal(*method, "auto"))
        return error_set(err, ERR_INVALID, "method", "method %s fits counter models; a scaling model takes auto",
                         *method);
    int64_t max_counters = 0;
    struct thresholds thresholds;
    return check_targets(request, err) && check_names(request, "counters", 1, err) &&
           check_names(request, "parameters", 0, err) &&
           json_get_integer(request, "max_counters", 1, RUN_COUNTERS_MAX, &max_counters, err) &&
           check_only_for(request, "counters", counters, "kind counters", err) &&
           check_only_for(request, "max_counters", counters, "kind counters", err) &&
           check_only_for(request, "thresholds", counters, "kind counters", err) &&
           check_only_for(request, "parameters", !counters, "kind scaling", err) &&
           thresholds_read(request, &thresholds, err);
}

static bool carry_on(void *context, double fraction)
{
    (void)context;
    (void)fraction;
    return true;
}

json_t *model_fit(const struct table *table, const json_t *request, const struct progress *progress, struct error *err)
{
    const char *kind_name = NULL, *method = NULL;
    if (!model_request_check(request, &kind_name, &method, err))
        return NULL;
    const struct model_kind *kind = kind_find(kind_name, err);
    if (!kind)
        return NULL;
    if (table->row_count < model_minimum_runs(kind_name)) {
        error_set(err, ERR_INVALID, NULL,
                  "a fit needs at least %zu runs and this training set has %zu; select more runs",
                  model_minimum_runs(kind_name), table->row_count);
        return NULL;
    }
    struct progress given = progress ? *progress : (struct progress){.threads = 1};
    if (!given.report)
        given.report = carry_on;
    /* OpenBLAS's own threads would sum in an order that depends on how many there are. */
    if (openblas_get_num_threads() != 1)
        openblas_set_num_threads(1);
    json_t *fitted = kind->fit(table, request, &given, err);
    if (!fitted)
        return NULL;
    json_t *stored = json_pack("{s:i,s:s}", "format", MODEL_FORMAT, "kind", kind->name);
    json_object_update_new(stored, fitted);
    return stored;
}

struct model *model_load(const json_t *stored, struct error *err)
{
    double format = json_number_value(json_object_get(stored, "format"));
    if (format != MODEL_FORMAT) {
        error_set(err, ERR_CONFLICT, "format",
                  "the model is stored in format %g and this release reads format %d; upgrade joulebookd or refit it",
                  format, MODEL_FORMAT);
        return NULL;
    }
    const struct model_kind *kind = kind_find(json_string_value(json_object_get(stored, "kind")), err);
    void *state = kind ? kind->load(json_object_get(stored, "state"), err) : NULL;
    if (!state)
        return NULL;
    struct model *model = memory_new(1, sizeof *model);
    *model = (struct model){kind, state};
    return model;
}

void model_free(struct model *model)
{
    if (model)
        model->kind->free(model->state);
    free(model);
}

json_t *model_predict(const struct model *model, const struct run *run, struct error *err)
{
    return model->kind->predict(model->state, run, err);
}

json_t *model_what_if(const struct model *model, const struct run *run, const json_t *request, struct error *err)
{
    if (model->kind->what_if)
        return model->kind->what_if(model->state, run, request, err);
    error_set(err, ERR_INVALID, NULL,
              "what-if needs a model of kind counters; ask this %s model to predict the other configuration",
              model->kind->name);
    return NULL;
}

json_t *model_recommend(const struct model *model, const json_t *request, struct error *err)
{
    if (model->kind->recommend)
        return model->kind->recommend(model->state, request, err);
    error_set(err, ERR_INVALID, NULL,
              "recommend needs a model that predicts from a configuration alone; fit one with \"kind\": \"scaling\"");
    return NULL;
}
