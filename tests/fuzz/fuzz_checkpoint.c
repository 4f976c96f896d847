/* Records whose checksums would hold, but whose contents are arbitrary: whatever a restart accepts
 * must neither crash nor hang a sampler. The first two bytes choose the sampler and its options,
 * and the third the count of transitions. Then each five bytes overwrite a word of a sound record.
 */
#include "fuzz.h"

#include "base/size.h"
#include "run/prepare.h"
#include "run/restore.h"
#include "samplers/list.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define NAME_OF(sampler) #sampler,
static const char *const samplers[] = {MC_EACH_SAMPLER(NAME_OF)};

enum { CHAINS = 2, VARIANTS = 4, TRANSITIONS = 6, HEAD_BYTES = 3, CHANGE_BYTES = 5 };

struct subject {
    struct mc_settings settings;
    struct mc_plan plan;
    struct mc_sweep *sweep;
    struct mc_local_chain *chains[CHAINS];
    struct mc_worker *worker;
    uint64_t *sound; /* the records */
};

static void advance_to(const struct subject *subject, uint64_t target)
{
    const struct mc_worker_functions *functions = mc_worker_for(&subject->plan.job);
    struct mc_error err;
    uint64_t pace = 0;
    while (subject->chains[0]->record->transitions < target) {
        struct mc_time_slice visit = {.target = target, .seconds = 100, .pace = &pace};
        functions->load(subject->worker, subject->chains, CHAINS);
        /* An infinite density ends a run with a message. */
        if (functions->advance(subject->worker, &visit, &err) != MC_OK)
            return;
        functions->save(subject->worker);
    }
}

static void prepare(struct subject *subject, const char *sampler, size_t variant)
{
    static struct mc_arena arena;
    const char *words[] = {"--chains=2", "--warmup=240", "--draws=100", "--threads=1",
                           "--sampler",  sampler,        "--step-size", variant & 1 ? "auto" : "1"};
    struct mc_error err;
    if (mc_settings_parse(&arena, MC_RUN, (struct mc_words){words, MC_COUNT(words)},
                          &subject->settings, &err) != MC_OK ||
        mc_plan_make(&arena, &subject->settings, &subject->plan, &err) != MC_OK)
        abort();
    const struct mc_job *job = &subject->plan.job;
    const struct mc_worker_functions *functions = mc_worker_for(job);
    subject->sweep = mc_sweep_create(&arena, job, &subject->plan.header.shape);
    for (size_t i = 0; i < CHAINS; i++)
        subject->chains[i] = &subject->sweep->chains[i];
    subject->worker = functions->create(&arena, job, CHAINS, TRANSITIONS);
    functions->load(subject->worker, subject->chains, CHAINS);
    if (functions->start(subject->worker, &err) != MC_OK)
        abort();
    functions->save(subject->worker);
    advance_to(subject, variant & 2 ? job->options.warmup * 3 / 4 : 0);
    if (!mc_record_is_safe(job, subject->chains[0]->record))
        abort();
    subject->sound = mc_copy(&arena, subject->sweep->states.records,
                             CHAINS * job->format.record_words, sizeof(uint64_t));
}

/* A field, a place in it, and a value: a small number, an odd one, or the top of any double. A
 * place of 255 stands for the whole field. */
static void overwrite(const struct mc_job *job, struct mc_record *record, const uint8_t *change)
{
    static const double odd[] = {NAN, INFINITY, -INFINITY, 1e308, -1e308, 5e-324, 0.5, 1e19};
    const struct mc_field *field = &job->format.fields[change[0] % job->format.field_count];
    double value = change[2] % 3 ? odd[change[3] % MC_COUNT(odd)] : (double)(int8_t)change[3];
    uint64_t bits = (uint64_t)change[3] << 56 | (uint64_t)change[4] << 48;
    if (change[2] % 3 < 2)
        memcpy(&bits, &value, sizeof bits);
    for (size_t i = 0; i < field->count; i++)
        if (change[1] == 255 || i == change[1] % field->count)
            record->state[field->offset + i] = bits;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static struct subject subjects[MC_COUNT(samplers)][VARIANTS];
    if (size < HEAD_BYTES)
        return 0;
    size_t sampler = bytes[0] % MC_COUNT(samplers), variant = bytes[1] % VARIANTS;
    struct subject *subject = &subjects[sampler][variant];
    if (!subject->sound)
        prepare(subject, samplers[sampler], variant);
    const struct mc_job *job = &subject->plan.job;
    memcpy(subject->sweep->states.records, subject->sound,
           CHAINS * job->format.record_words * sizeof(uint64_t));
    for (size_t i = 0; i < CHAINS; i++)
        subject->chains[i]->record->transitions = bytes[2];
    for (size_t at = HEAD_BYTES; at + CHANGE_BYTES <= size; at += CHANGE_BYTES)
        overwrite(job, subject->chains[0]->record, &bytes[at]);
    if (mc_record_is_safe(job, subject->chains[0]->record))
        advance_to(subject, bytes[2] + (uint64_t)TRANSITIONS);
    return 0;
}
