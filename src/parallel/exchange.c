#include "parallel/exchange.h"

#include "base/arena.h"
#include "parallel/communicator.h"
#include "parallel/ranks.h"

#include <string.h>

enum { PAIR_TAG = 1, PART_TAG };

static int peer(size_t rank)
{
    return rank == MC_NO_RANK ? MPI_PROC_NULL : (int)rank;
}

void mc_send_receive(const void *sent, size_t to, void *received, size_t from, size_t size)
{
    MPI_Request requests[2];
    MPI_Irecv(received, (int)size, MPI_BYTE, peer(from), PAIR_TAG, mc_communicator(), requests);
    MPI_Isend(sent, (int)size, MPI_BYTE, peer(to), PAIR_TAG, mc_communicator(), requests + 1);
    mc_await(requests, MPI_STATUS_IGNORE);
    mc_await(requests + 1, MPI_STATUS_IGNORE);
}

static char *part_of(const struct mc_parts *parts, size_t rank)
{
    return (char *)parts->elements + parts->starts[rank] * parts->size;
}

static size_t count_of(const struct mc_parts *parts, size_t rank)
{
    return parts->starts[rank + 1] - parts->starts[rank];
}

/* Each rank begins with itself, so that they do not all turn to the same one. */
static size_t in_turn(size_t turn)
{
    return (mc_rank() + turn) % mc_rank_count();
}

/* Starts on the parts of all other ranks. */
static MPI_Request *post_parts(struct mc_arena *arena, const struct mc_parts *parts, bool sending)
{
    MPI_Request *requests = MC_NEW(arena, MPI_Request, mc_rank_count());
    mc_agree(MC_OK, &(struct mc_error){0});
    for (size_t turn = 1; turn < mc_rank_count(); turn++) {
        size_t rank = in_turn(mc_rank_count() - turn);
        int bytes = (int)(count_of(parts, rank) * parts->size);
        if (sending)
            MPI_Isend(part_of(parts, rank), bytes, MPI_BYTE, (int)rank, PART_TAG, mc_communicator(),
                      requests + turn);
        else
            MPI_Irecv(part_of(parts, rank), bytes, MPI_BYTE, (int)rank, PART_TAG, mc_communicator(),
                      requests + turn);
    }
    return requests;
}

static void await_parts(MPI_Request *requests)
{
    for (size_t turn = 1; turn < mc_rank_count(); turn++)
        mc_await(requests + turn, MPI_STATUS_IGNORE);
}

void mc_send_parts(const struct mc_parts *parts, void *buffer, size_t most, mc_part_taker *take,
                   void *context)
{
    MC_SCOPED_ARENA(arena);
    MPI_Request *requests = post_parts(&arena, parts, true);
    take(context, part_of(parts, mc_rank()), count_of(parts, mc_rank()));
    for (size_t turn = 1; turn < mc_rank_count(); turn++) {
        MPI_Status status;
        int bytes;
        MPI_Irecv(buffer, (int)(most * parts->size), MPI_BYTE, (int)in_turn(turn), PART_TAG,
                  mc_communicator(), requests);
        mc_await(requests, &status);
        MPI_Get_count(&status, MPI_BYTE, &bytes);
        take(context, buffer, (size_t)bytes / parts->size);
    }
    await_parts(requests);
}

void mc_fetch_parts(const struct mc_parts *parts, const void *buffer, mc_part_giver *give,
                    void *context)
{
    MC_SCOPED_ARENA(arena);
    MPI_Request *answers = MC_NEW(&arena, MPI_Request, mc_rank_count());
    MPI_Request *requests = post_parts(&arena, parts, false);
    size_t count;
    const void *own = give(context, &count);
    memcpy(part_of(parts, mc_rank()), own, count * parts->size);
    for (size_t turn = 1; turn < mc_rank_count(); turn++) {
        const void *elements = give(context, &count);
        MPI_Isend(elements, (int)(count * parts->size), MPI_BYTE, (int)in_turn(turn), PART_TAG,
                  mc_communicator(), answers + turn);
        if (elements == buffer)
            mc_await(answers + turn, MPI_STATUS_IGNORE);
    }
    await_parts(requests);
    await_parts(answers);
}
