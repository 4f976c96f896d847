/* Finds an index out of range, which C would let pass with a wrong density. That takes a process
 * that may crash, and a handler of signals: the command starts itself again, with the argument
 * below, and cli/guard_pages.c runs the model. It asks this side for the data. */
#pragma once

#include "models/c/library.h"
#include "models/model.h"

#define MC_INDEX_CHECK_ARGUMENT "--check-indices"
enum { MC_INDEX_CHECK_SOCKET = 3 };

/* An array can lie against only one of its guard pages, so there is a child for each. */
enum mc_array_side { MC_ARRAY_END, MC_ARRAY_START, MC_ARRAY_SIDES };

/* The first message to the child. The bytes of the library follow. */
struct mc_index_task {
    enum mc_array_side side;
    enum mc_simd simd;
    size_t library_size;
};

/* From the child. MC_ASKS_PRESENCE is answered by a bool. MC_ASKS_ITEM gets a struct mc_array,
 * whose pointers mean nothing, and its values; if there is no such item, the check is over. */
struct mc_index_message {
    enum { MC_ASKS_PRESENCE, MC_ASKS_ITEM, MC_FOUND_FAULT } kind;
    bool integers;
    size_t axes, shape[MC_MAX_AXES];
    struct mc_error text; /* the item's name, or the fault */
};

/* Whole transfers. False if the other side has gone. */
bool mc_index_send(int socket, const void *bytes, size_t size);
bool mc_index_receive(int socket, void *bytes, size_t size);

/* Fails, naming the array, if a setup and one call of each function of this model on lanes reach
 * outside an array that mcsweep provides. Does nothing without request->command. */
int mc_check_indices(const struct mc_model_request *request, struct mc_library library,
                     struct mc_error *err);
