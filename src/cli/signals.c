#include "cli/signals.h"

#include "base/size.h"

#include <signal.h>

static mcsweep *_Atomic target;

static void on_signal(int number)
{
    (void)number;
    mcsweep_stop(target);
}

void mc_stop_on_signals(mcsweep *s)
{
    static const int numbers[] = {SIGUSR1, SIGTERM, SIGINT, SIGALRM};
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    target = s;
    for (size_t i = 0; i < MC_COUNT(numbers); i++)
        sigaction(numbers[i], &action, NULL);
}
