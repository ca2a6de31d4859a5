/* What this machine says about itself. */
#include <math.h>
#include <sched.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "../files.h"
#include "base/text.h"
#include "job.h"

const char *machine_host(struct client *client)
{
    struct utsname names = {0};
    uname(&names);
    return arena_text(&client->arena, names.nodename);
}

/* x86 has "model name" and POWER "cpu". Arm has only a part number, which follows the architecture's name. */
static const char *processor_name(struct client *client)
{
    struct utsname names = {0};
    uname(&names);
    struct words lines = words_split(client, file_read(client, "/proc/cpuinfo"), "\n");
    for (size_t i = 0; i < lines.count; i++) {
        struct words parts = words_split(client, lines.items[i], ":");
        if (parts.count < 2)
            continue;
        if (text_equal(parts.items[0], "model name") || text_equal(parts.items[0], "cpu"))
            return parts.items[1];
        if (text_equal(parts.items[0], "CPU part"))
            return arena_printf(&client->arena, "%s part %s", names.machine, parts.items[1]);
    }
    return arena_text(&client->arena, names.machine);
}

const char *machine_system(struct client *client)
{
    struct words name = words_split(client, processor_name(client), " \t");
    return arena_printf(&client->arena, "%s, %ld CPUs", words_join(client, &name, " "), sysconf(_SC_NPROCESSORS_ONLN));
}

static double read_khz(struct client *client, const char *folder, const char *name)
{
    double khz = 0;
    return file_read_number(path_join(client, folder, name), &khz) ? khz : NAN;
}

static double held_khz(struct client *client, const char *folder)
{
    const char *governor = file_read(client, path_join(client, folder, "scaling_governor"));
    if (text_equal(governor, "userspace"))
        return read_khz(client, folder, "scaling_setspeed");
    double highest = read_khz(client, folder, "scaling_max_freq");
    /* Uncapped, `performance` runs at whatever turbo frequency the load and the temperature allow. */
    bool capped = text_equal(governor, "performance") && highest < read_khz(client, folder, "cpuinfo_max_freq");
    return capped || highest == read_khz(client, folder, "scaling_min_freq") ? highest : NAN;
}

double machine_frequency(struct client *client, const char *sysfs)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return NAN;
    double khz = 0;
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (!CPU_ISSET(cpu, &allowed))
            continue;
        double own = held_khz(client, arena_printf(&client->arena, "%s/devices/system/cpu/cpu%zu/cpufreq", sysfs, cpu));
        if (isnan(own) || (khz > 0 && own != khz))
            return NAN;
        khz = own;
    }
    return khz / 1e6;
}
