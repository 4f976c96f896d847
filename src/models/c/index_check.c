#include "models/c/index_check.h"

#include "base/process.h"
#include "base/size.h"
#include "input/data.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

static bool transfer(int socket, char *bytes, size_t size, bool sending)
{
    while (size > 0) {
        ssize_t done =
            sending ? send(socket, bytes, size, MSG_NOSIGNAL) : recv(socket, bytes, size, 0);
        if (done < 0 && errno == EINTR)
            continue;
        if (done <= 0)
            return false;
        bytes += done;
        size -= (size_t)done;
    }
    return true;
}

bool mc_index_send(int socket, const void *bytes, size_t size)
{
    return transfer(socket, (char *)bytes, size, true);
}

bool mc_index_receive(int socket, void *bytes, size_t size)
{
    return transfer(socket, bytes, size, false);
}

struct child {
    pid_t id;
    int socket;
};

static void end_child(void *context)
{
    struct child *child = context;
    close(child->socket);
    mc_wait(child->id);
}

/* NULL if it cannot start. Freeing `arena` waits for its end, which a closed socket brings on. */
static const struct child *start_child(struct mc_arena *arena, const char *command)
{
    struct child *child = MC_NEW(arena, struct child, 1);
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return NULL;
    child->socket = ends[0];
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], MC_INDEX_CHECK_SOCKET);
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_RDWR, 0);
    int problem = mc_spawn((const char *[]){command, MC_INDEX_CHECK_ARGUMENT, NULL}, NULL, &actions,
                           &child->id);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (problem) {
        close(ends[0]);
        return NULL;
    }
    mc_arena_on_free(arena, end_child, child);
    return child;
}

static bool answer(int socket, struct mc_data *data, const struct mc_index_message *question)
{
    const char *name = question->text.message;
    if (question->kind == MC_ASKS_PRESENCE)
        return mc_index_send(socket, &(bool){mc_data_has(data, name)}, sizeof(bool));
    struct mc_array item;
    struct mc_error ignored; /* the real setup will meet it again */
    bool found = (question->integers ? mc_data_get_integers : mc_data_get)(
                     data, name, mc_smaller(question->axes, MC_MAX_AXES), question->shape, &item,
                     &ignored) == MC_OK;
    return found && mc_index_send(socket, &item, sizeof item) &&
           mc_index_send(socket, item.values, item.size * sizeof *item.values);
}

static int serve(int socket, enum mc_array_side side, const struct mc_model_request *request,
                 struct mc_library library, struct mc_error *err)
{
    struct mc_index_task task = {side, request->simd, library.bytes.size};
    bool going = mc_index_send(socket, &task, sizeof task) &&
                 mc_index_send(socket, library.bytes.start, library.bytes.size);
    struct mc_index_message message;
    while (going && mc_index_receive(socket, &message, sizeof message)) {
        message.text.message[sizeof message.text.message - 1] = '\0';
        if (message.kind == MC_FOUND_FAULT)
            return mc_fail(err, MC_BAD_INPUT, "model %s: %s", request->name, message.text.message);
        going = answer(socket, request->data, &message);
    }
    return MC_OK;
}

/* A child that cannot start, or that ends in any other way than with a finding, proves nothing. */
int mc_check_indices(const struct mc_model_request *request, struct mc_library library,
                     struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    const struct child *children[MC_ARRAY_SIDES] = {0};
    for (enum mc_array_side side = 0; request->command && side < MC_ARRAY_SIDES; side++)
        children[side] = start_child(&arena, request->command);
    for (enum mc_array_side side = 0; side < MC_ARRAY_SIDES; side++)
        if (children[side])
            MC_TRY(serve(children[side]->socket, side, request, library, err));
    return MC_OK;
}
