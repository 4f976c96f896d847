#include "base/guard.h"

#include <fenv.h>
#include <locale.h>
#include <setjmp.h>
#include <unwind.h>

struct guard {
    struct guard *outer;
    struct mc_error *err;
    volatile int status;
    volatile bool abandoned;
    jmp_buf landing;
    struct _Unwind_Exception exception;
};

static _Thread_local struct guard *innermost;

bool mc_is_guarded(void)
{
    return innermost != NULL;
}

static void land_if_abandoned(struct guard **guard)
{
    if ((*guard)->abandoned)
        longjmp((*guard)->landing, 1);
}

static __attribute__((noinline)) void attempt(struct guard *guard,
                                              int (*work)(void *, struct mc_error *), void *context)
{
    struct guard *last __attribute__((cleanup(land_if_abandoned))) = guard;
    last->status = work(context, guard->err);
}

int mc_guarded(int (*work)(void *context, struct mc_error *err), void *context,
               struct mc_error *err)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0), chosen = uselocale(plain);
    fenv_t environment;
    fegetenv(&environment);
    fesetenv(FE_DFL_ENV);
    struct guard guard = {.outer = innermost, .err = err};
    innermost = &guard;
    if (!setjmp(guard.landing))
        attempt(&guard, work, context);
    innermost = guard.outer;
    fesetenv(&environment);
    uselocale(chosen);
    freelocale(plain);
    return guard.status;
}

static _Unwind_Reason_Code pass_frame(int version, _Unwind_Action actions,
                                      _Unwind_Exception_Class kind,
                                      struct _Unwind_Exception *exception,
                                      struct _Unwind_Context *frame, void *guard)
{
    (void)version, (void)kind, (void)exception, (void)frame;
    /* A frame without unwind tables hides those above it. */
    if (actions & _UA_END_OF_STACK)
        longjmp(((struct guard *)guard)->landing, 1);
    return _URC_NO_REASON;
}

/* As pthread_exit does it: Itanium C++ ABI, "Exception Handling", section 1.3. */
void mc_abandon(int status, const char *message)
{
    struct guard *guard = innermost;
    guard->status = mc_fail(guard->err, status, "%s", message);
    guard->abandoned = true;
    _Unwind_ForcedUnwind(&guard->exception, pass_frame, guard);
    longjmp(guard->landing, 1);
}
