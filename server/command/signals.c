/* The signals that stop a command. */
#include <unistd.h>

#include "base/memory.h"
#include "command/commands.h"

static void forward_to_main_thread(int signal_number)
{
    tgkill(getpid(), getpid(), signal_number);
}

/* OpenBLAS starts threads before main(), whose signals cannot be blocked from here; they get a handler. */
sigset_t stop_signals_hold(void)
{
    static const int numbers[] = {SIGTERM, SIGINT, SIGHUP};
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct sigaction action;
        sigaction(numbers[i], NULL, &action);
        if (numbers[i] == SIGHUP && action.sa_handler == SIG_IGN)
            continue; /* started by nohup */
        sigaddset(&signals, numbers[i]);
        pthread_sigmask(SIG_BLOCK, &signals, NULL);
        sigaction(numbers[i], &(struct sigaction){.sa_handler = forward_to_main_thread}, NULL);
    }
    return signals;
}
