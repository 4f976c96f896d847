/* A program with process state of its own, which it compares before, during and after runs. */
#include <mcsweep/mcsweep.h>

#include <H5PLpublic.h>
#include <hdf5.h>
#include <locale.h>
#include <math.h>
#include <omp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

enum { TEXT = 1 << 16 };

static char before[TEXT];
static int faults;

static void describe_process(FILE *out)
{
    for (char **variable = environ; *variable; variable++)
        fprintf(out, "%s\n", *variable);
    char line[256];
    FILE *status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, status))
        if (!strncmp(line, "Umask", 5) || !strncmp(line, "SigIgn", 6) ||
            !strncmp(line, "SigBlk", 6))
            fputs(line, out);
    fclose(status);
    for (int number = 1; number < 32; number++) {
        struct sigaction action = {0};
        sigaction(number, NULL, &action);
        fprintf(out, "signal %d %p\n", number, (void *)action.sa_handler);
    }
    struct itimerval timer;
    struct rlimit files;
    int mpi;
    getitimer(ITIMER_REAL, &timer);
    getrlimit(RLIMIT_NOFILE, &files);
    MPI_Initialized(&mpi);
    fprintf(out, "timer %ld, files %ld, MPI %d, locale %s, threads %d, dynamic %d, folder %s\n",
            timer.it_value.tv_sec / 1000, (long)files.rlim_cur, mpi, setlocale(LC_ALL, NULL),
            omp_get_max_threads(), omp_get_dynamic(), getcwd(line, sizeof line));
}

static void describe_hdf5(FILE *out)
{
    H5E_auto2_t handler;
    void *context;
    unsigned plugins;
    H5Eget_auto2(H5E_DEFAULT, &handler, &context);
    H5PLget_loading_state(&plugins);
    fprintf(out, "handler %p %p, plugins %u, objects %zd, a half %.1f\n", (void *)handler, context,
            plugins, H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_ALL), 0.5);
}

static void describe(char *text, int between_calls)
{
    FILE *out = fmemopen(text, TEXT, "w");
    describe_process(out);
    if (between_calls)
        describe_hdf5(out);
    fclose(out);
}

static void compare(int between_calls)
{
    static char now[TEXT];
    describe(now, between_calls);
    size_t same = 0;
    while (now[same] && now[same] == before[same])
        same++;
    while (now[same] && same > 0 && now[same - 1] != '\n')
        same--;
    if (now[same] && faults++ == 0)
        fprintf(stderr, "it was %.100s\nand is %.100s\n", before + same, now + same);
}

static double density(const double *theta, void *calls)
{
    if (++*(long *)calls % 2000 == 0)
        compare(0);
    return -0.5 * *theta * *theta;
}

static herr_t on_hdf5_error(hid_t stack, void *count)
{
    (void)stack;
    return ++*(int *)count;
}

static void on_signal(int number)
{
    faults += number;
}

static void expect(mcsweep *s, int status, int wanted)
{
    if (status != wanted && ++faults)
        fprintf(stderr, "status %d: %s\n", status, mcsweep_error(s));
    compare(1);
}

int main(void)
{
    if (getenv("HDF5_USE_FILE_LOCKING"))
        return fputs("the environment changed before main\n", stderr), 1;
    setlocale(LC_ALL, "");
    signal(SIGALRM, on_signal);
    signal(SIGTERM, on_signal);
    signal(SIGCHLD, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    alarm(5500);
    omp_set_num_threads(3);
    H5Eset_auto2(H5E_DEFAULT, on_hdf5_error, &faults);
    hid_t own = H5Fcreate("own.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    describe(before, 1);

    long calls = 0;
    mcsweep *s = mcsweep_new();
    mcsweep_add_parameter(s, "x", 1, -INFINITY, INFINITY);
    mcsweep_set_density(s, density, NULL, &calls, 0);
    const char *const settings[][2] = {{"step_size", "1.5,2.5"}, {"chains", "4"},
                                       {"warmup", "100"},        {"draws", "1000"},
                                       {"max_time", "1h"},       {"output", "run.h5"}};
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++)
        expect(s, mcsweep_set(s, settings[i][0], settings[i][1]), MCSWEEP_OK);
    expect(s, mcsweep_run(s), MCSWEEP_OK);
    mcsweep_set(s, "draws", "2000");
    expect(s, mcsweep_run(s), MCSWEEP_OK);
    mcsweep_free(s);

    s = mcsweep_new();
    expect(s, mcsweep_reduce(s, (const char *[]){"cut.h5"}, 1), MCSWEEP_BAD_INPUT);
    expect(s, mcsweep_reduce(s, (const char *[]){"draws.csv"}, 1), MCSWEEP_OK);
    struct mcsweep_column mean;
    expect(s, mcsweep_get_column(s, "variables", "mean", &mean), MCSWEEP_OK);
    printf("%.2f\n", *mean.numbers);
    mcsweep_set(s, "model", "model.c");
    mcsweep_set(s, "draws", "100");
    expect(s, mcsweep_run(s), MCSWEEP_OK);
    mcsweep_free(s);

    /* As on a full disk, after which HDF5 must still be able to clean up at exit. */
    s = mcsweep_new();
    mcsweep_set(s, "model", "normal");
    mcsweep_set(s, "output", "large.h5");
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){20000, RLIM_INFINITY});
    expect(s, mcsweep_run(s), MCSWEEP_BAD_INPUT);
    mcsweep_free(s);
    return faults || calls < 2000 || H5Fclose(own) < 0;
}
