/* Reads powercap's energy counters, and keeps the trace of all domains. */
#include "power.h"

#include <errno.h>
#include <string.h>

#include "../files.h"
#include "base/text.h"

/* A long run's trace is thinned to stay below this. It holds energy so far, so thinning changes no total. */
enum { SAMPLES_MAX = 20000 };

/* RAPL updates about once a millisecond, so below this the error is above 5%. */
static const double SHORTEST_S = 0.02;

static const char *const labels[DOMAIN_COUNT] = {[DOMAIN_CPU] = "cpu", [DOMAIN_MEM] = "mem", [DOMAIN_GPU] = "gpu"};

static void add_zone(struct power *power, enum domain domain, const char *folder)
{
    struct client *client = power->client;
    power->zones = arena_grow(&client->arena, power->zones, power->zone_count, sizeof *power->zones);
    struct zone *zone = &power->zones[power->zone_count++];
    *zone = (struct zone){.domain = domain, .path = path_join(client, folder, "energy_uj")};
    if (!file_read_number(path_join(client, folder, "max_energy_range_uj"), &zone->range_uj))
        zone->range_uj = NAN;
    power->measured[domain] = true;
}

void power_open(struct client *client, struct power *power, const char *sysfs)
{
    *power = (struct power){.client = client, .stride = 1};
    /* AMD's zones have this name too. intel-rapl-mmio repeats the packages; core and uncore are parts of a package,
     * and psys overlaps everything. */
    const char *powercap = path_join(client, sysfs, "class/powercap");
    struct words folders = folder_list(client, powercap, "intel-rapl:*");
    for (size_t i = 0; i < folders.count; i++) {
        const char *name = file_read(client, path_join(client, folders.items[i], "name"));
        if (name && text_starts_with(name, "package"))
            add_zone(power, DOMAIN_CPU, folders.items[i]);
        else if (text_equal(name, "dram"))
            add_zone(power, DOMAIN_MEM, folders.items[i]);
    }
    if (!power->zone_count)
        client_note(client,
                    "no CPU or memory power: %s has no RAPL zones (the intel_rapl_msr module provides them on "
                    "Intel and AMD hardware); `joulebook upload --run ID` adds a meter's trace",
                    powercap);
    else if (!power->measured[DOMAIN_MEM])
        client_note(client, "no memory power: this processor's RAPL has no dram zone");
    power->measured[DOMAIN_GPU] = gpus_open(client, &power->gpus);
}

static void lose(struct power *power, enum domain domain, const char *reason)
{
    if (power->measured[domain])
        client_note(power->client, "no %s power: %s", labels[domain], reason);
    power->measured[domain] = false;
}

static bool read_zone(struct power *power, const struct zone *zone, double *microjoules)
{
    if (!power->measured[zone->domain])
        return false;
    errno = 0;
    if (file_read_number(zone->path, microjoules))
        return true;
    const char *cure = errno == EACCES ? "; since Linux 5.10 only root can, until an administrator grants it" : "";
    lose(power, zone->domain, arena_printf(&power->client->arena, "cannot read %s%s", zone->path, cure));
    return false;
}

static void keep_sample(struct power *power)
{
    if (power->sample_count == SAMPLES_MAX) {
        for (size_t i = 0; i < SAMPLES_MAX / 2; i++)
            power->samples[i] = power->samples[2 * i];
        power->sample_count = SAMPLES_MAX / 2;
        power->stride *= 2;
    }
    power->samples[power->sample_count++] = power->latest;
}

void power_start(struct power *power, double now_s)
{
    if (!power->client)
        return;
    power->start_s = now_s;
    for (size_t i = 0; i < power->zone_count; i++)
        read_zone(power, &power->zones[i], &power->zones[i].last_uj);
    gpus_update(&power->gpus, now_s);
    power->gpus.joules = 0;
    power->samples = arena_new(&power->client->arena, SAMPLES_MAX, sizeof *power->samples);
    keep_sample(power);
}

static void read_sensors(struct power *power, double now_s)
{
    power->latest.seconds = now_s - power->start_s;
    for (struct zone *zone = power->zones; zone < power->zones + power->zone_count; zone++) {
        double microjoules = 0;
        if (!read_zone(power, zone, &microjoules))
            continue;
        double used_uj = microjoules - zone->last_uj + (microjoules < zone->last_uj ? zone->range_uj : 0);
        if (!(used_uj >= 0))
            lose(power, zone->domain, "an energy counter went back, and max_energy_range_uj does not explain it");
        power->latest.joules[zone->domain] += used_uj / 1e6;
        zone->last_uj = microjoules;
    }
    gpus_update(&power->gpus, now_s);
    power->latest.joules[DOMAIN_GPU] = power->gpus.joules;
}

void power_sample(struct power *power, double now_s)
{
    if (!power->client)
        return;
    read_sensors(power, now_s);
    if (++power->readings % power->stride == 0)
        keep_sample(power);
}

void power_stop(struct power *power, double now_s)
{
    if (!power->client)
        return;
    read_sensors(power, now_s);
    /* A sliver of an interval would show as a spike or a gap; it joins the one before. */
    if (power->sample_count > 1 && power->latest.seconds - power->samples[power->sample_count - 1].seconds < SHORTEST_S)
        power->sample_count--;
    keep_sample(power);
    if (power->measured[DOMAIN_GPU])
        power->measured[DOMAIN_GPU] = gpus_close(power->client, &power->gpus);
    for (enum domain domain = 0; domain < DOMAIN_COUNT; domain++) {
        if (power->latest.seconds < SHORTEST_S)
            lose(power, domain, "the command ended too soon for the sensors to tell");
        else if (!(power->latest.joules[domain] > 0))
            lose(power, domain, "its sensors showed no energy used");
    }
}

const char *power_trace(struct power *power)
{
    struct buffer csv = {0};
    for (enum domain domain = 0; domain < DOMAIN_COUNT; domain++)
        if (power->measured[domain])
            buffer_printf(&csv, "%s,%s [J]", csv.size ? "" : "time [s]", labels[domain]);
    if (!csv.size)
        return NULL;
    for (const struct sample *sample = power->samples; sample < power->samples + power->sample_count; sample++) {
        buffer_printf(&csv, "\n%.6f", sample->seconds);
        for (enum domain domain = 0; domain < DOMAIN_COUNT; domain++)
            if (power->measured[domain])
                buffer_printf(&csv, ",%.6f", sample->joules[domain]);
    }
    const char *trace = arena_printf(&power->client->arena, "%s\n", csv.data);
    buffer_free(&csv);
    return trace;
}
