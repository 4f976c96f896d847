#include "models/python/process.h"

#include "base/clock.h"
#include "base/io.h"
#include "base/process.h"
#include "base/size.h"
#include "base/stop.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

/* As worker.py has them. */
enum { REQUESTS_FD = 3, REPLIES_FD, LIFELINE_FD, CURRENT_ROW_FD, FIRST_FREE_FD };
enum { FIRST_CAPACITY = 1 << 16 };

struct header {
    uint64_t kind, size;
};

enum { PATIENCE_MILLISECONDS = 50 };
static const double exit_seconds = 2;

/* Each worker has one core. The hash seed fixes the order of sets, and so of sums over them. */
static const char *const settings[] = {
    "OMP_NUM_THREADS=1",  "OPENBLAS_NUM_THREADS=1", "MKL_NUM_THREADS=1",
    "BLIS_NUM_THREADS=1", "NUMEXPR_NUM_THREADS=1",  "NUMBA_NUM_THREADS=1",
    "PJRT_NPROC=1",       "PYTHONHASHSEED=0",       NULL};

/* Above the numbers that the worker's descriptors will get, so that none is overwritten. */
static int raised(int fd)
{
    MC_SCOPED_FD(old) = fd;
    return old < 0 ? -1 : fcntl(old, F_DUPFD_CLOEXEC, FIRST_FREE_FD);
}

static int file_of(const void *bytes, size_t size)
{
    int fd = raised(memfd_create("python", MFD_CLOEXEC));
    if (fd >= 0 && !mc_write_at(fd, bytes, size, 0)) {
        close(fd);
        return -1;
    }
    return fd;
}

/* Each returns the worker's end. A round trip through pipes costs two thirds of one through
 * sockets. */
static int pipe_to_worker(int *ours, bool we_write)
{
    int ends[2] = {-1, -1};
    if (pipe2(ends, O_CLOEXEC) == 0)
        fcntl(ends[we_write], F_SETFL, O_NONBLOCK);
    *ours = ends[we_write];
    return raised(ends[!we_write]);
}

static int socket_to_worker(int *ours)
{
    int ends[2] = {-1, -1};
    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends);
    *ours = ends[0];
    return raised(ends[1]);
}

int mc_python_start(struct mc_python_process *process, const char *model, bool first,
                    struct mc_error *err)
{
    *process = (struct mc_python_process){.current_row = file_of(&(int64_t){-1}, sizeof(int64_t))};
    int requests = process->request_reader = pipe_to_worker(&process->requests, true);
    MC_SCOPED_FD(replies) = pipe_to_worker(&process->replies, false);
    MC_SCOPED_FD(lifeline) = socket_to_worker(&process->lifeline);
    MC_SCOPED_FD(source) = file_of(mc_python_worker_source, strlen(mc_python_worker_source));
    if (process->current_row < 0 || requests < 0 || replies < 0 || lifeline < 0 || source < 0)
        return mc_fail(err, MC_FAILED, "cannot connect to Python: %s", strerror(errno));
    process->buffer = mc_buffer(&process->arena, process->capacity = FIRST_CAPACITY, 1);

    const char *chosen = getenv("MCSWEEP_PYTHON"), *python = chosen && *chosen ? chosen : "python3";
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, source, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, requests, REQUESTS_FD);
    posix_spawn_file_actions_adddup2(&actions, replies, REPLIES_FD);
    posix_spawn_file_actions_adddup2(&actions, lifeline, LIFELINE_FD);
    posix_spawn_file_actions_adddup2(&actions, process->current_row, CURRENT_ROW_FD);
    pid_t id;
    int problem = mc_spawn((const char *[]){python, "-", model, first ? "first" : "further", NULL},
                           settings, &actions, &id);
    posix_spawn_file_actions_destroy(&actions);
    if (problem)
        return mc_fail(err, MC_FAILED,
                       "cannot run '%s': %s; activate your environment, or name its interpreter "
                       "in MCSWEEP_PYTHON",
                       python, strerror(problem));
    process->id = id;
    return MC_OK;
}

/* The pipe alone would not tell, since a child of the worker's may hold it open. */
static bool has_exited(const struct mc_python_process *process)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)process->id, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid;
}

/* Gives it up to `seconds` to exit by itself. Returns a status as mc_wait's. */
static int reap(struct mc_python_process *process, double seconds)
{
    for (double end = mc_now() + seconds; !has_exited(process) && mc_now() < end;)
        usleep(500);
    if (!has_exited(process))
        kill(process->id, SIGKILL);
    int status = mc_wait(process->id);
    process->id = 0;
    return status;
}

static int explain_exit(struct mc_python_process *process, struct mc_error *err)
{
    int status = reap(process, exit_seconds);
    if (status == MC_STATUS_LOST)
        return mc_fail(err, MC_FAILED, "Python ended");
    if (WIFEXITED(status))
        return mc_fail(err, MC_FAILED, "Python ended with status %d", WEXITSTATUS(status));
    /* A scheduler sends these to every process of a job, in no fixed order. */
    int number = WTERMSIG(status);
    if (number == SIGTERM || number == SIGINT || number == SIGUSR1)
        return mc_fail(err, MC_STOPPED, "stopped before the end");
    return mc_fail(err, MC_FAILED, "Python was ended by signal %d (%s)%s", number,
                   strsignal(number), number == SIGKILL ? ", perhaps for want of memory" : "");
}

/* After a transfer that moved nothing: MC_OK to try again. */
static int keep_waiting(struct mc_python_process *process, ssize_t result, struct mc_error *err)
{
    if (result == 0 || (errno != EAGAIN && errno != EINTR) || has_exited(process))
        return explain_exit(process, err);
    if (!mc_stop_overdue())
        return MC_OK;
    reap(process, 0);
    return mc_check_stop(err);
}

static void wait_for(int fd, short event)
{
    poll(&(struct pollfd){.fd = fd, .events = event}, 1, PATIENCE_MILLISECONDS);
}

static int receive_until(struct mc_python_process *process, size_t end, size_t *done,
                         struct mc_error *err)
{
    if (end > process->capacity) {
        process->capacity = mc_larger(end, 2 * process->capacity);
        char *larger = mc_buffer(&process->arena, process->capacity, 1);
        process->buffer = memcpy(larger, process->buffer, *done);
    }
    while (*done < end) {
        wait_for(process->replies, POLLIN);
        ssize_t got = read(process->replies, process->buffer + *done, process->capacity - *done);
        if (got > 0)
            *done += (size_t)got;
        else
            MC_TRY(keep_waiting(process, got, err));
    }
    return MC_OK;
}

static int receive(struct mc_python_process *process, struct mc_error *err)
{
    struct header header;
    size_t done = 0;
    MC_TRY(receive_until(process, sizeof header, &done, err));
    memcpy(&header, process->buffer, sizeof header);
    if (header.kind > MC_PYTHON_DESCRIBE) {
        reap(process, 0);
        return mc_fail(err, MC_FAILED, "it wrote to descriptor %d, which is mcsweep's", REPLIES_FD);
    }
    MC_TRY(receive_until(process, mc_plus(sizeof header, header.size), &done, err));
    process->message = (struct mc_python_bytes){process->buffer + sizeof header, header.size};
    process->asked = header.kind == MC_PYTHON_DESCRIBE;
    if (header.kind == MC_PYTHON_FAILURE)
        return mc_fail(err, MC_FAILED, "%.*s", (int)mc_smaller(header.size, sizeof err->message),
                       (const char *)process->message.start);
    return MC_OK;
}

int mc_python_exchange(struct mc_python_process *process, enum mc_python_kind kind,
                       struct mc_python_bytes first, struct mc_python_bytes second,
                       struct mc_error *err)
{
    struct header header = {kind, first.size + second.size};
    struct iovec parts[] = {{&header, sizeof header},
                            {(void *)first.start, first.size},
                            {(void *)second.start, second.size}};
    for (size_t left = sizeof header + header.size; left > 0;) {
        ssize_t sent = writev(process->requests, parts, MC_COUNT(parts));
        if (sent <= 0) {
            MC_TRY(keep_waiting(process, sent, err));
            wait_for(process->requests, POLLOUT);
        }
        for (struct iovec *part = parts; sent > 0 && part < parts + MC_COUNT(parts); part++) {
            size_t taken = mc_smaller(part->iov_len, (size_t)sent);
            *part = (struct iovec){(char *)part->iov_base + taken, part->iov_len - taken};
            sent -= (ssize_t)taken;
            left -= taken;
        }
    }
    return receive(process, err);
}

size_t mc_python_current_row(const struct mc_python_process *process)
{
    size_t row;
    return mc_read_at(process->current_row, &row, sizeof row, 0) ? row : SIZE_MAX;
}

void mc_python_dismiss(struct mc_python_process *process)
{
    mc_close_fd(&process->requests);
}

void mc_python_end(struct mc_python_process *process)
{
    mc_python_dismiss(process);
    if (process->id)
        reap(process, exit_seconds);
    mc_close_fd(&process->request_reader);
    mc_close_fd(&process->replies);
    mc_close_fd(&process->lifeline);
    mc_close_fd(&process->current_row);
    mc_arena_free(&process->arena);
}
