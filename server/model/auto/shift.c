/* Each pair of runs of one workload gives an elasticity, log(after / before) over log(f after / f before): -1 for the
 * runtime of a program that only computes, 0 for one that only waits. A Gaussian process learns it from the first
 * run's features and the second run's frequency. */
#include "model/auto/shift.h"

#include <stdlib.h>

#include "base/json.h"
#include "model/auto/learner.h"
#include "model/auto/narrow.h"
#include "model/counters/stored.h"
#include "model/counters/validation.h"
#include "model/numeric/stats.h"

enum { PAIRS_MAX = 600, PARTNERS_MAX = 64, SHIFT_FOLDS = 5 };

/* Between frequencies closer than this share, an elasticity is mostly noise. */
#define STEP_MIN 0.03

static const char *const factor_names[SHIFT_COUNT] = {"runtime", "cycles", "events"};

struct shift {
    struct features features; /* the first is the frequency */
    const void *learned[SHIFT_COUNT];
    struct range seen[SHIFT_COUNT]; /* elasticities are held within these */
    struct shift_error error;
};

struct pairs {
    const struct problem *problem;
    struct training training; /* its rows are the first runs */
    size_t partners[PAIRS_MAX];
};

static double step_of(const struct problem *problem, size_t from, size_t to)
{
    return log(problem->samples[to].frequency / problem->samples[from].frequency);
}

/* Links each workload's rows in a ring, then pairs every row with its next, its next but one, and so on. */
static void find_pairs(struct pairs *pairs, struct indices rows, struct arena *scratch)
{
    size_t *workload = arena_new(scratch, rows.count + 1, sizeof(size_t));
    size_t count = folds_group(pairs->problem->table, rows.items, rows.count, GROUP_WORKLOADS, workload);
    size_t *first = arena_new(scratch, count + 1, sizeof(size_t)),
           *next = arena_new(scratch, rows.count + 1, sizeof(size_t));
    size_t *partner = arena_new(scratch, rows.count + 1, sizeof(size_t));
    for (size_t i = 0; i < rows.count; i++)
        first[workload[i]] = i;
    for (size_t i = 0; i < rows.count; i++) {
        next[i] = first[workload[i]];
        first[workload[i]] = i;
    }
    struct indices *found = &pairs->training.rows;
    for (size_t round = 0; round < PARTNERS_MAX; round++)
        for (size_t i = 0; i < rows.count && found->count < PAIRS_MAX; i++) {
            if (round == 0 || partner[i] != i)
                partner[i] = next[round == 0 ? i : partner[i]];
            if (fabs(step_of(pairs->problem, rows.items[i], rows.items[partner[i]])) < STEP_MIN)
                continue;
            pairs->partners[found->count] = rows.items[partner[i]];
            found->items[found->count++] = rows.items[i];
        }
}

/* The median over the counters, so that no rare event decides. */
static double events_ratio(const struct pairs *pairs, const struct sample *from, const struct sample *to)
{
    const struct indices *counters = &pairs->training.counters;
    double ratios[FEATURE_COUNTERS_MAX];
    size_t count = 0;
    for (size_t j = 0; j < counters->count; j++) {
        ratios[count] = to->rates[counters->items[j]] / from->rates[counters->items[j]];
        count += isnormal(ratios[count]) ? 1 : 0;
    }
    return (count ? stats_median(ratios, count) : 1) * to->cycles / from->cycles;
}

static double elasticity_of(const struct pairs *pairs, size_t pair, int factor)
{
    size_t first = pairs->training.rows.items[pair], second = pairs->partners[pair];
    const struct sample *from = &pairs->problem->samples[first], *to = &pairs->problem->samples[second];
    double ratio = factor == SHIFT_RUNTIME  ? to->runtime / from->runtime
                   : factor == SHIFT_CYCLES ? to->cycles / from->cycles
                                            : events_ratio(pairs, from, to);
    return isnormal(ratio) ? log(ratio) / step_of(pairs->problem, first, second) : 0;
}

/* The sample's features, and then the new frequency. */
static void inputs_of(const struct features *features, const struct sample *sample, double frequency, double *inputs)
{
    struct sample moved = *sample;
    moved.frequency = frequency;
    features_of(features, sample, inputs);
    features_of(&(struct features){features->items, 1}, &moved, inputs + features->count);
}

/* Learns one factor from the pairs that are not in `fold`; `folds` may be NULL. */
static void learn(struct shift *shift, int factor, const struct pairs *pairs, const struct folds *folds, size_t fold,
                  struct arena *arena)
{
    size_t width = shift->features.count + 1;
    double values[PAIRS_MAX], inputs[FEATURES_MAX];
    struct examples examples = {0, width, memory_new(PAIRS_MAX * width, sizeof(int16_t)), values};
    shift->seen[factor] = (struct range){NAN, NAN};
    for (size_t i = 0; i < pairs->training.rows.count; i++) {
        if (folds && folds_of(folds, i) == fold)
            continue;
        inputs_of(&shift->features, &pairs->problem->samples[pairs->training.rows.items[i]],
                  pairs->problem->samples[pairs->partners[i]].frequency, inputs);
        for (size_t j = 0; j < width; j++)
            examples.steps[examples.count * width + j] = feature_steps(inputs[j]);
        values[examples.count] = elasticity_of(pairs, i, factor);
        range_include(&shift->seen[factor], values[examples.count++]);
    }
    shift->learned[factor] = process_learner.train(&examples, folds || factor != SHIFT_RUNTIME, arena);
    free(examples.steps);
}

static double factor_of(const struct shift *shift, int factor, const struct sample *sample, double frequency)
{
    double inputs[FEATURES_MAX];
    inputs_of(&shift->features, sample, frequency, inputs);
    double elasticity = process_learner.predict(shift->learned[factor], inputs);
    return pow(frequency / sample->frequency,
               fmin(fmax(elasticity, shift->seen[factor].low), shift->seen[factor].high));
}

/* Holds out applications or, where there is one, its workloads. */
static struct shift_error validate(const struct shift *shift, const struct pairs *pairs, struct arena *scratch)
{
    const struct indices *rows = &pairs->training.rows;
    const struct table *table = pairs->problem->table;
    size_t group_of[PAIRS_MAX];
    struct folds folds = {.group_of = group_of};
    folds.group_count = folds_group(table, rows->items, rows->count, GROUP_APPLICATIONS, group_of);
    if (folds.group_count < 2)
        folds.group_count = folds_group(table, rows->items, rows->count, GROUP_WORKLOADS, group_of);
    if (folds.group_count < 2)
        return (struct shift_error){NAN, NAN, NAN};
    folds.count = folds.group_count < SHIFT_FOLDS ? folds.group_count : SHIFT_FOLDS;
    double predicted[PAIRS_MAX], scaled[PAIRS_MAX], measured[PAIRS_MAX];
    for (size_t fold = 0; fold < folds.count; fold++) {
        struct shift partial = *shift;
        learn(&partial, SHIFT_RUNTIME, pairs, &folds, fold, scratch);
        for (size_t i = 0; i < rows->count; i++) {
            if (folds_of(&folds, i) != fold)
                continue;
            const struct sample *from = &pairs->problem->samples[rows->items[i]];
            const struct sample *to = &pairs->problem->samples[pairs->partners[i]];
            predicted[i] = from->runtime * factor_of(&partial, SHIFT_RUNTIME, from, to->frequency);
            scaled[i] = from->runtime * from->frequency / to->frequency;
            measured[i] = to->runtime;
        }
    }
    return (struct shift_error){stats_mape(predicted, measured, rows->count), stats_mape(scaled, measured, rows->count),
                                validation_spread(predicted, measured, rows->count)};
}

/* The runtime cohort's runs that have an activity, and its counters that a prediction needs anyway. */
static struct training usable_runs(const struct problem *problem, const struct counter_model *model,
                                   const struct cohort *cohort, struct arena *scratch)
{
    struct training training = {.problem = problem,
                                .cohort = cohort,
                                .rows.items = arena_new(scratch, cohort->rows.count, sizeof(size_t)),
                                .counters.items = arena_new(scratch, cohort->counters.count + 1, sizeof(size_t))};
    for (size_t i = 0; i < cohort->rows.count; i++)
        if (isnormal(sample_activity(&problem->samples[cohort->rows.items[i]])))
            training.rows.items[training.rows.count++] = cohort->rows.items[i];
    for (size_t j = 0; j < cohort->counters.count; j++)
        if (model->needs.counters[cohort->counters.items[j]])
            training.counters.items[training.counters.count++] = cohort->counters.items[j];
    return narrow_training(&training, scratch);
}

const struct shift *shift_train(const struct problem *problem, const struct counter_model *model, struct arena *arena)
{
    struct cohort cohort = problem->cohorts[TARGET_RUNTIME];
    if (!cohort.rows.count || !cohort.frequency)
        return NULL;
    cohort.activity = true;
    struct arena scratch = {0};
    struct pairs pairs = {.problem = problem, .training = usable_runs(problem, model, &cohort, &scratch)};
    struct indices rows = pairs.training.rows;
    pairs.training.rows = (struct indices){arena_new(&scratch, PAIRS_MAX, sizeof(size_t)), 0};
    find_pairs(&pairs, rows, &scratch);
    struct shift *shift = NULL;
    if (pairs.training.rows.count) {
        /* Scaled over all runs, since the first runs of the pairs might share one frequency. */
        struct training all = pairs.training;
        all.rows = rows;
        shift = arena_new(arena, 1, sizeof *shift);
        shift->features = features_make(&all, arena);
        for (int factor = 0; factor < SHIFT_COUNT; factor++)
            learn(shift, factor, &pairs, NULL, 0, arena);
        shift->error = validate(shift, &pairs, &scratch);
    }
    arena_free(&scratch);
    return shift;
}

void shift_factors(const struct shift *shift, const struct sample *sample, double frequency,
                   double factors[SHIFT_COUNT])
{
    for (int factor = 0; factor < SHIFT_COUNT; factor++)
        factors[factor] = factor_of(shift, factor, sample, frequency);
}

struct shift_error shift_error(const struct shift *shift)
{
    return shift->error;
}

json_t *shift_save(const struct shift *shift)
{
    const struct shift_error *error = &shift->error;
    json_t *stored = json_pack("{s:o,s:o,s:o,s:o}", "features", features_save(&shift->features), "mape",
                               json_number_or_null(error->mape), "baseline_mape",
                               json_number_or_null(error->baseline_mape), "spread", json_number_or_null(error->spread));
    for (int factor = 0; factor < SHIFT_COUNT; factor++)
        json_object_set_new(stored, factor_names[factor],
                            json_pack("{s:f,s:f,s:o}", "low", shift->seen[factor].low, "high", shift->seen[factor].high,
                                      "learned", process_learner.save(shift->learned[factor])));
    return stored;
}

const struct shift *shift_load(const json_t *stored, size_t counter_count, struct arena *arena)
{
    struct shift *shift = arena_new(arena, 1, sizeof *shift);
    if (!features_load(&shift->features, json_object_get(stored, "features"), counter_count, arena) ||
        shift->features.count == 0 || shift->features.count == FEATURES_MAX)
        return NULL;
    shift->error = (struct shift_error){stored_number(stored, "mape"), stored_number(stored, "baseline_mape"),
                                        stored_number(stored, "spread")};
    for (int factor = 0; factor < SHIFT_COUNT; factor++) {
        const json_t *item = json_object_get(stored, factor_names[factor]);
        shift->seen[factor] = (struct range){stored_number(item, "low"), stored_number(item, "high")};
        shift->learned[factor] =
            process_learner.load(json_object_get(item, "learned"), shift->features.count + 1, arena);
        if (!shift->learned[factor])
            return NULL;
    }
    return shift;
}
