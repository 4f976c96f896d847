/* Samples a callback, with settings that are given as the command's flags: run --KEY VALUE... */
#include <mcsweep/mcsweep.h>

#include <math.h>
#include <stdio.h>
#include <string.h>

static double density(const double *theta, void *user)
{
    (void)user;
    double bend = theta[1] - 0.3 * theta[0] * theta[0];
    return -0.5 * (theta[0] * theta[0] + bend * bend) - theta[2];
}

int main(int argc, char **argv)
{
    mcsweep *s = mcsweep_new();
    int status = mcsweep_add_parameter(s, "x", 2, -INFINITY, INFINITY) ||
                 mcsweep_add_parameter(s, "scale", 1, 0, INFINITY) ||
                 mcsweep_set_density(s, density, NULL, NULL, 1);
    for (int i = 2; !status && i + 1 < argc; i += 2)
        status = mcsweep_set(s, argv[i] + strlen("--"), argv[i + 1]);
    status = status ? status : mcsweep_run(s);
    fputs(mcsweep_error(s), stderr);
    mcsweep_free(s);
    return status;
}
