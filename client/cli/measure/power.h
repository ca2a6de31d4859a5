/* This node's energy while a command runs: CPU and memory from powercap (RAPL), GPUs from nvidia-smi.
 * A domain is reported only if every one of its sensors was read from start to end. */
#pragma once

#include "process.h"
#include "run/run.h"

struct zone {
    enum domain domain;
    const char *path;
    double range_uj; /* where its counter wraps; NAN if unknown */
    double last_uj;
};

struct gpus {
    struct tool reporter; /* pid 0 without GPUs */
    struct buffer unread;
    double *watts; /* each one's latest reading */
    size_t count;
    double joules;
    double joules_at_s; /* on the monotonic clock */
    double heard_at_s;
    bool failed;
};

struct sample {
    double seconds;
    double joules[DOMAIN_COUNT]; /* since the start */
};

struct power {
    struct client *client;
    struct zone *zones;
    size_t zone_count;
    struct gpus gpus;
    bool measured[DOMAIN_COUNT];
    struct sample latest, *samples;
    size_t sample_count;
    size_t readings, stride; /* every stride-th reading is kept as a sample */
    double start_s;
};

/* Finds the sensors, and notes what is missing. All zeros is a power that measures nothing. */
void power_open(struct client *client, struct power *power, const char *sysfs);

/* Times are on the monotonic clock. */
void power_start(struct power *power, double now_s);
void power_sample(struct power *power, double now_s);

/* Takes the last reading and stops the sensors. */
void power_stop(struct power *power, double now_s);

/* The trace as CSV, or NULL when no domain was measured. */
const char *power_trace(struct power *power);

/* Starts nvidia-smi, where there is one, and waits for every GPU's first reading. */
bool gpus_open(struct client *client, struct gpus *gpus);

/* Brings `joules` up to now and takes in the readings that have arrived. */
void gpus_update(struct gpus *gpus, double now_s);

/* False, with a note, if the readings did not last until now. */
bool gpus_close(struct client *client, struct gpus *gpus);
