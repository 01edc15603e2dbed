#include "job/job.h"

#include "submission/path.h"

ProgramLanguage job_language(const Unit *unit)
{
    return path_is_cuda(unit->file->path) ? PROGRAM_CUDA : PROGRAM_OPENCL;
}

Job job_new(const Reference *reference, const Submission *submission)
{
    Job job = {.origin = submission->launch ? LAUNCH_FILE : LAUNCH_DEFAULT,
               .buffer_count = reference->buffer_count};
    for (guint i = 0; i < job.buffer_count; i++)
        job.roles[i] = reference->task->buffers[i].role;
    FOR_EACH (const Unit, unit, submission->units)
        *LIST_ADD(job.programs) =
            (JobProgram){job_language(unit), g_bytes_new(unit->text->str, unit->text->len)};
    return job;
}

void job_add_case(Job *job, const JobCase *added)
{
    if (job->cases.count == 0)
        memcpy(job->options, added->plan->options, sizeof job->options);
    *LIST_ADD(job->cases) = *added;
}

const JobCase *job_case(const Job *job, CaseUse use)
{
    FOR_ITEMS (one, job->cases)
        if (one->use == use)
            return one;
    return NULL;
}

guint64 job_most_bytes(const Job *job, bool with_modelled)
{
    guint64 most = 0;
    FOR_ITEMS (one, job->cases)
        if (with_modelled || one->use != CASE_MODELLED)
            most = MAX(most, plan_total_bytes(one->plan));
    return most;
}

void job_clear(Job *job)
{
    FOR_ITEMS (program, job->programs)
        g_bytes_unref(program->source);
    FOR_ITEMS (one, job->cases)
        g_free(one->plan);
    g_free(job->programs.items);
    g_free(job->cases.items);
}
