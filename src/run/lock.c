#include "run/lock.h"

#include "base/clock.h"
#include "base/guard.h"
#include "base/io.h"
#include "base/stop.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    TEXT_BYTES = 384,
    NAP_MICROSECONDS = 50000,
    DYING_SECONDS = 2, /* ranks outlive a killed launcher by about a second */
    FEW_BEATS_SECONDS = 3,
    STALE_SECONDS = 30,
};

struct mc_lock {
    const char *path;
    int descriptor;
    pthread_t thread;
    pthread_mutex_t mutex; /* of all below */
    pthread_cond_t released;
    bool held;
    struct mc_heartbeat beat;
};

/* A side file as it was at one moment. */
struct sighting {
    char text[TEXT_BYTES + 1];
    bool has_beat;
    struct mc_heartbeat beat;
    double age;
};

/* It opens the file anew, which is what makes NFS show another node's writes. */
static struct sighting look(const char *path)
{
    struct sighting seen = {0};
    struct stat status;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return seen;
    if (mc_read_at(descriptor, seen.text, TEXT_BYTES, 0) && fstat(descriptor, &status) == 0) {
        char *end = strchr(seen.text, ' ');
        seen.has_beat = end && sscanf(seen.text, "%255s", seen.beat.host) == 1;
        if (seen.has_beat) {
            seen.beat.process = strtol(end, &end, 10);
            seen.beat.progress.done = strtod(end, &end);
            seen.beat.progress.seconds_left = strtod(end, &end);
            seen.beat.progress.slow_rank = strtol(end, &end, 10);
            seen.age = difftime(time(NULL), status.st_mtime);
        }
    }
    close(descriptor);
    return seen;
}

static struct mc_heartbeat own_beat(void)
{
    struct mc_heartbeat beat = {.process = getpid(), .progress = {NAN, NAN, -1}};
    gethostname(beat.host, sizeof beat.host - 1);
    return beat;
}

static bool is_from_here(const struct sighting *seen)
{
    struct mc_heartbeat own = own_beat();
    return strcmp(seen->beat.host, own.host) == 0;
}

static bool write_beat(const struct mc_lock *lock, struct mc_heartbeat beat)
{
    char text[TEXT_BYTES + 1];
    int used =
        snprintf(text, sizeof text, "%s %ld %g %g %ld %.3f", beat.host, beat.process,
                 beat.progress.done, beat.progress.seconds_left, beat.progress.slow_rank, mc_now());
    snprintf(text + used, sizeof text - (size_t)used, "%*s\n", TEXT_BYTES - used - 1, "");
    return mc_write_at(lock->descriptor, text, TEXT_BYTES, 0);
}

static int beat_until_released(void *argument, struct mc_error *unused)
{
    (void)unused;
    struct mc_lock *lock = argument;
    pthread_mutex_lock(&lock->mutex);
    while (lock->held) {
        struct timespec wake;
        clock_gettime(CLOCK_REALTIME, &wake);
        wake.tv_sec++;
        if (pthread_cond_timedwait(&lock->released, &lock->mutex, &wake) != ETIMEDOUT)
            continue;
        struct mc_heartbeat beat = lock->beat;
        pthread_mutex_unlock(&lock->mutex);
        /* A network file system would otherwise keep the beat on this node. */
        if (write_beat(lock, beat))
            sync_file_range(lock->descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
        pthread_mutex_lock(&lock->mutex);
    }
    pthread_mutex_unlock(&lock->mutex);
    return MC_OK;
}

static void *keep_beating(void *lock)
{
    mc_guarded(beat_until_released, lock, &(struct mc_error){""});
    return NULL;
}

/* Where flock is missing, or holds only within a node as on some Lustre mounts, a heartbeat that
 * changes is the only sign of life. Clocks differ, so an old one is watched for a moment too. */
static bool beats_on(const char *path, bool flocked)
{
    struct sighting first = look(path);
    if (!first.has_beat || (flocked && is_from_here(&first)))
        return false;
    double patience = flocked ? 0 : STALE_SECONDS - fmax(first.age, 0);
    if (patience > FEW_BEATS_SECONDS)
        mc_note("waiting up to %.0f s to see whether the run that left %s is alive", patience,
                path);
    for (double end = mc_now() + fmax(patience, FEW_BEATS_SECONDS); mc_now() < end;) {
        usleep(NAP_MICROSECONDS);
        struct sighting now = look(path);
        if (strcmp(now.text, first.text) != 0 || mc_stop_requested())
            return now.has_beat;
    }
    return false;
}

static bool still_named(const struct mc_lock *lock)
{
    struct stat opened, named;
    return fstat(lock->descriptor, &opened) == 0 && stat(lock->path, &named) == 0 &&
           opened.st_ino == named.st_ino;
}

enum attempt { TAKEN, BUSY, ALIVE, UNWRITABLE };

static enum attempt try_to_take(struct mc_lock *lock)
{
    lock->descriptor = open(lock->path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
    if (lock->descriptor < 0)
        return UNWRITABLE;
    bool flocked = flock(lock->descriptor, LOCK_EX | LOCK_NB) == 0;
    if (!flocked && errno == EWOULDBLOCK)
        return BUSY;
    if (beats_on(lock->path, flocked))
        return ALIVE;
    /* The last holder unlinks the file, perhaps after we opened it. */
    if (!still_named(lock))
        return BUSY;
    if (!write_beat(lock, lock->beat)) {
        int cause = errno;
        unlink(lock->path);
        errno = cause;
        return UNWRITABLE;
    }
    if (flocked)
        return TAKEN;
    /* Of runs that start together, the last to write wins. */
    fdatasync(lock->descriptor);
    usleep(4 * NAP_MICROSECONDS);
    struct sighting seen = look(lock->path);
    return is_from_here(&seen) && seen.beat.process == lock->beat.process ? TAKEN : ALIVE;
}

static void release(void *object)
{
    struct mc_lock *lock = object;
    pthread_mutex_lock(&lock->mutex);
    lock->held = false;
    pthread_cond_signal(&lock->released);
    pthread_mutex_unlock(&lock->mutex);
    pthread_join(lock->thread, NULL);
    unlink(lock->path);
    close(lock->descriptor);
}

int mc_lock_take(struct mc_arena *arena, const struct mc_paths *paths, struct mc_lock **taken,
                 bool *unwritable, struct mc_error *err)
{
    const char *output = paths->output;
    struct mc_lock *lock = MC_NEW(arena, struct mc_lock, 1);
    *lock = (struct mc_lock){.path = paths->lock,
                             .mutex = PTHREAD_MUTEX_INITIALIZER,
                             .released = PTHREAD_COND_INITIALIZER,
                             .held = true,
                             .beat = own_beat()};
    double end = mc_now() + DYING_SECONDS;
    for (enum attempt attempt; (attempt = try_to_take(lock)) != TAKEN; usleep(NAP_MICROSECONDS)) {
        int cause = errno;
        if (lock->descriptor >= 0)
            close(lock->descriptor);
        *unwritable = attempt == UNWRITABLE;
        if (*unwritable && (cause == ENOSPC || cause == EDQUOT))
            return mc_fail(err, MC_FAILED, "cannot write %s: %s; make room, and run this again",
                           output, strerror(cause));
        if (*unwritable)
            return mc_fail(err, MC_BAD_INPUT, "cannot write %s: %s; choose another output with -o",
                           output, strerror(cause));
        if (mc_stop_requested())
            return MC_STOPPED;
        if (attempt == ALIVE || mc_now() > end) {
            struct sighting seen = look(lock->path);
            return mc_fail(err, MC_BAD_INPUT,
                           "another run (process %ld on %s) is writing %s; wait for it, or choose "
                           "another output with -o",
                           seen.beat.process, seen.beat.host, output);
        }
    }
    int cause = pthread_create(&lock->thread, NULL, keep_beating, lock);
    if (cause) {
        unlink(lock->path);
        close(lock->descriptor);
        return mc_fail(err, MC_FAILED, "cannot start a thread: %s", strerror(cause));
    }
    mc_arena_on_free(arena, release, lock);
    *taken = lock;
    return MC_OK;
}

void mc_lock_set_progress(struct mc_lock *lock, struct mc_progress progress)
{
    pthread_mutex_lock(&lock->mutex);
    lock->beat.progress = progress;
    pthread_mutex_unlock(&lock->mutex);
}

bool mc_lock_peek(const struct mc_paths *paths, struct mc_heartbeat *beat)
{
    struct sighting seen = look(paths->lock);
    *beat = seen.beat;
    if (!seen.has_beat)
        return false;
    int descriptor = open(paths->lock, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    bool is_free = flock(descriptor, LOCK_SH | LOCK_NB) == 0;
    bool is_held = !is_free && errno == EWOULDBLOCK;
    close(descriptor);
    return is_held || (seen.age < STALE_SECONDS && !(is_free && is_from_here(&seen)));
}
