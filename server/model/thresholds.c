/* Reads a request's thresholds. Only the share of 1% is the paper's; it gives no others. */
#include "model/thresholds.h"

#include <math.h>

#include "base/json.h"

bool thresholds_read(const json_t *request, struct thresholds *thresholds, struct error *err)
{
    *thresholds =
        (struct thresholds){.correlation = NAN, .variance = 0.9, .share = 0.01, .redundancy = 0.8, .what_if = 0.5};
    const json_t *given = json_object_get(request, "thresholds");
    if (!given || json_is_null(given))
        return true;
    if (!json_is_object(given))
        return error_set(err, ERR_INVALID, "thresholds", "thresholds must be an object, such as {\"variance\": 0.95}");
    static const char *const keys[] = {"correlation", "variance", "share", "redundancy", "what_if", NULL};
    double *values[] = {&thresholds->correlation, &thresholds->variance, &thresholds->share, &thresholds->redundancy,
                        &thresholds->what_if};
    if (!json_check_keys(given, keys, err))
        return false;
    for (size_t i = 0; keys[i]; i++) {
        if (!json_get_number(given, keys[i], values[i], err))
            return false;
        if (*values[i] < 0 || *values[i] > 1)
            return error_set(err, ERR_INVALID, "thresholds", "threshold %s must lie between 0 and 1, got %g", keys[i],
                             *values[i]);
    }
    return true;
}
