/* Completes a configuration and says how it leaves the measured ones. */
#include "model/scaling/place.h"

#include "base/json.h"

double configuration_processors(const double *configuration)
{
    double ranks = configuration[SETTING_RANKS], threads = configuration[SETTING_THREADS];
    if (!isnan(configuration[SETTING_PROCESSORS]) || (isnan(ranks) && isnan(threads)))
        return configuration[SETTING_PROCESSORS];
    return fmax(ranks, 1) * fmax(threads, 1);
}

bool space_derives_nodes(const struct space *space)
{
    enum role role = space->settings[SETTING_NODES].role;
    return role == ROLE_FIXED || role == ROLE_TIED || space->packed;
}

bool space_sole_leader(const struct space *space, size_t setting, size_t *variable)
{
    size_t count = 0;
    for (size_t v = 0; v < space->variable_count; v++)
        if (space->settings[setting].tie_exponents[v] != 0) {
            *variable = v;
            count++;
        }
    return count == 1;
}

double setting_distance(const struct setting *setting, double from, double to)
{
    if (from == to)
        return 0;
    if (setting_min(setting) > 0 && from > 0 && to > 0)
        return fabs(log2(to) - log2(from));
    double range = setting_max(setting) - setting_min(setting);
    return range > 0 ? fabs(to - from) / range : 1;
}

double setting_beyond(const struct setting *setting, struct range range, double value)
{
    return setting_distance(setting, fmin(fmax(value, range.min), range.max), value);
}

double setting_settle(const struct space *space, size_t s, double value)
{
    if (s < SETTING_FIELDS && s != SETTING_FREQUENCY)
        return s == SETTING_NODES ? ceil(value * (1 - 1e-9)) : fmax(round(value), 1);
    const struct setting *setting = &space->settings[s];
    double nearest = setting_min(setting);
    for (size_t i = 1; i < setting->value_count; i++)
        if (fabs(setting->values[i] - value) < fabs(nearest - value))
            nearest = setting->values[i];
    return setting_distance(setting, nearest, value) <= TIE_TOLERANCE ? nearest : value;
}

/* For nodes that are fixed or packed. A rank never spans nodes. */
static double derive_nodes(const struct space *space, const double *configuration)
{
    const struct setting *nodes = &space->settings[SETTING_NODES], *ranks = &space->settings[SETTING_RANKS];
    double needed = ceil(configuration_processors(configuration) / space->processors_per_node);
    if (nodes->role == ROLE_FIXED) {
        bool more_ranks = ranks->role == ROLE_UNUSED ? !isnan(configuration[SETTING_PROCESSORS])
                                                     : configuration[SETTING_RANKS] > setting_max(ranks);
        needed = more_ranks ? fmax(needed, setting_min(nodes)) : setting_min(nodes);
    }
    return isnan(needed) ? NAN : fmin(needed, configuration[SETTING_RANKS]);
}

static void place_fixed(const struct setting *setting, double value, struct place *place, json_t *warnings)
{
    double distance = setting_beyond(setting, (struct range){setting_min(setting), setting_max(setting)}, value);
    place->blind += distance;
    if (distance > 0 && warnings)
        json_warn(warnings, "extrapolation",
                  "%s was %.10g in every training run, so the model does not know what %.10g changes", setting->name,
                  setting_min(setting), value);
}

static bool place_variable(const struct space *space, size_t v, double value, struct place *place, json_t *warnings,
                           struct error *err)
{
    const struct setting *setting = space_variable(space, v);
    if (isnan(value))
        return error_set(err, ERR_INVALID, setting->name, "the model needs %s, which it knows from %.10g to %.10g",
                         setting->name, setting_min(setting), setting_max(setting));
    if (value <= 0 && setting_min(setting) > 0)
        return error_set(err, ERR_INVALID, setting->name, "%s must be above 0, as in the training runs; got %.10g",
                         setting->name, value);
    place->x[v] = value;
    place->outside[v] = value < setting_min(setting) || value > setting_max(setting);
    if (place->outside[v] && warnings)
        json_warn(warnings, "extrapolation", "%s = %.10g is outside the measured range, %.10g to %.10g", setting->name,
                  value, setting_min(setting), setting_max(setting));
    return true;
}

static void warn_assumed(json_t *warnings, const char *name, double value, const char *others)
{
    json_warn(warnings, "assumed", "%s is taken to be %.6g, in step with %s as in the training runs", name, value,
              others);
}

/* Returns the value to use: the one given, or else the rule's. */
static double place_tied(const struct space *space, size_t s, double given, struct place *place, json_t *warnings)
{
    const struct setting *setting = &space->settings[s];
    double exact = setting_tied_value(setting, place->x), expected = setting_settle(space, s, exact);
    double value = isnan(given) ? expected : given, distance = setting_distance(setting, exact, value);
    /* A last node that is partly filled keeps to the rule; less than one node, or half a thread, does not. */
    bool broken = distance > TIE_TOLERANCE && !(s == SETTING_NODES && value == expected && exact >= 1);
    place->blind += broken ? distance : 0;
    place->breaks_tie |= broken && !(s == SETTING_NODES && value == expected);
    if (!warnings || (!broken && (!isnan(given) || s == SETTING_NODES)))
        return value;
    struct buffer leaders = {0};
    space_print_leaders(&leaders, space, setting);
    if (broken)
        json_warn(warnings, "extrapolation",
                  "%s always moved with %s in the training runs and would be %.6g here, so the model does not know "
                  "what %.10g changes",
                  setting->name, buffer_text(&leaders), exact, value);
    else
        warn_assumed(warnings, setting->name, value, buffer_text(&leaders));
    buffer_free(&leaders);
    return value;
}

/* 64 ranks and 64 threads may each have been measured, and never together. */
static void place_pair(const struct space *space, size_t i, size_t j, struct place *place, json_t *warnings)
{
    const struct setting *a = space_variable(space, i), *b = space_variable(space, j);
    if (setting_min(a) <= 0 || setting_min(b) <= 0 || place->outside[i] || place->outside[j])
        return;
    struct range product = space->pairs[i][j], ratio = space->pairs[j][i];
    double sum = log2(place->x[i]) + log2(place->x[j]), difference = log2(place->x[j]) - log2(place->x[i]);
    double distance =
        fmax(fmax(sum - product.max, product.min - sum), fmax(difference - ratio.max, ratio.min - difference));
    if (distance <= TIE_TOLERANCE)
        return;
    place->unexplored = fmax(place->unexplored, distance);
    if (warnings)
        json_warn(warnings, "extrapolation", "no training run is near %s = %.10g together with %s = %.10g", a->name,
                  place->x[i], b->name, place->x[j]);
}

/* Where ranks went with nodes, nodes alone decide the ranks. */
static void derive_leaders(const struct space *space, double *configuration, json_t *warnings)
{
    for (size_t s = 0, v = 0; s < space->setting_count; s++) {
        if (!(configuration[s] > 0) || !space_sole_leader(space, s, &v) || !isnan(configuration[space->variables[v]]))
            continue;
        const struct setting *tied = &space->settings[s];
        double value = exp2((log2(configuration[s]) - tied->tie_offset) / tied->tie_exponents[v]);
        if (!isnormal(value))
            continue;
        value = configuration[space->variables[v]] = setting_settle(space, space->variables[v], value);
        if (warnings)
            warn_assumed(warnings, space_variable(space, v)->name, value, tied->name);
    }
}

bool place_find(const struct space *space, double *configuration, struct place *place, json_t *warnings,
                struct error *err)
{
    *place = (struct place){0};
    derive_leaders(space, configuration, warnings);
    for (size_t s = 0; s < space->setting_count; s++)
        if (space->settings[s].role == ROLE_FIXED && isnan(configuration[s]) && s != SETTING_NODES)
            configuration[s] = setting_min(&space->settings[s]);
    if (isnan(configuration[SETTING_NODES]) && space->settings[SETTING_NODES].role != ROLE_TIED &&
        space_derives_nodes(space))
        configuration[SETTING_NODES] = derive_nodes(space, configuration);
    for (size_t v = 0; v < space->variable_count; v++)
        if (!place_variable(space, v, configuration[space->variables[v]], place, warnings, err))
            return false;
    for (size_t s = 0; s < space->setting_count; s++) {
        const struct setting *setting = &space->settings[s];
        if (setting->role == ROLE_FIXED)
            place_fixed(setting, configuration[s], place, warnings);
        else if (setting->role == ROLE_TIED)
            configuration[s] = place_tied(space, s, configuration[s], place, warnings);
        else if (setting->role == ROLE_UNUSED && !isnan(configuration[s]) && warnings && s != SETTING_NODES &&
                 s != SETTING_PROCESSORS)
            place_warn_unused(warnings, setting->name);
    }
    for (size_t j = 0; j < space->variable_count; j++)
        for (size_t i = 0; i < j; i++)
            place_pair(space, i, j, place, warnings);
    return true;
}

void place_warn_unused(json_t *warnings, const char *name)
{
    json_warn(warnings, "ignored_parameter", "%s is not an input of this model and changes nothing in its prediction",
              name);
}
