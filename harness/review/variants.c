#include "review/variants.h"

#include "submission/tokens.h"

static const NamePairs *launched(const PassReview *pass)
{
    return &pass->review.evidence->launched;
}

const char *variants_planned_name(const PassReview *pass, const char *kernel)
{
    const NamePair *pair = kernel ? bind_find_pair(launched(pass), kernel) : NULL;
    return pair ? pair->value : NULL;
}

static bool have_same_kernels(const PassReview *one, const PassReview *other)
{
    FOR_ITEMS (kernel, *launched(one))
        if (!variants_planned_name(other, kernel->name))
            return false;
    return launched(one)->count == launched(other)->count;
}

static bool is_taken(const PassReviews *passes, const RequiredKernel *required)
{
    FOR_ITEMS (pass, *passes)
        if (pass->required == required)
            return true;
    return false;
}

static bool is_free_variant(const PassReview *pass)
{
    return pass->variant == pass && !pass->required && launched(pass)->count;
}

/* A variant may finish with another's kernel, so those that launch the fewest choose first. */
static void assign_by_name(PassReviews *passes, const Rubric *rubric)
{
    for (guint most = 1; most <= rubric->kernels.count; most++)
        FOR_ITEMS (pass, *passes) {
            guint count = 0;
            const RequiredKernel *last = NULL;
            FOR_ITEMS (kernel, *launched(pass))
                FOR_ITEMS (required, rubric->kernels)
                    if (g_strcmp0(required->name, kernel->name) == 0) {
                        count++;
                        last = is_taken(passes, required) ? last : required;
                    }
            if (count == most && is_free_variant(pass))
                pass->required = last;
        }
}

static bool has_new_kernel(const PassReviews *passes, const PassReview *pass)
{
    FOR_ITEMS (kernel, *launched(pass)) {
        bool is_new = true;
        FOR_ITEMS (other, *passes)
            is_new &= !other->required || !variants_planned_name(other, kernel->name);
        if (is_new)
            return true;
    }
    return false;
}

static bool is_in_source(const Review *whole, const PassReview *pass, const char *name)
{
    const char *ending = comment_is_about_cuda(&pass->review) ? ".cu" : ".cl";
    FOR_EACH (const SourceFile, file, whole->submission->project) {
        g_autoptr(GArray) tokens =
            g_str_has_suffix(file->path, ending) ? tokens_of_bytes(file->bytes) : NULL;
        FOR_VALUES (const Token, token, tokens)
            if (token_is(token, name))
                return true;
    }
    return false;
}

const RequiredKernel *variants_assign(PassReviews *passes, const Review *whole)
{
    FOR_ITEMS (pass, *passes)
        FOR_ITEMS (first, *passes)
            if (!pass->variant && have_same_kernels(first, pass))
                pass->variant = first;
    const Rubric *rubric = &whole->task->rubric;
    assign_by_name(passes, rubric);
    /* The rest go in order to kernels that the student has named or renamed. */
    const RequiredKernel *unclear = NULL;
    FOR_ITEMS (required, rubric->kernels)
        FOR_ITEMS (pass, *passes) {
            if (required->points == 0 || is_taken(passes, required) || !is_free_variant(pass) ||
                !has_new_kernel(passes, pass))
                continue;
            if (required->name && is_in_source(whole, pass, required->name))
                unclear = unclear ?: required;
            else
                pass->required = required;
        }
    FOR_ITEMS (pass, *passes)
        if (is_free_variant(pass) && has_new_kernel(passes, pass))
            return unclear;
    return NULL;
}

static bool have_same_programs(const PassReview *one, const PassReview *other)
{
    const ProgramOrigins *left = &one->review.evidence->programs;
    const ProgramOrigins *right = &other->review.evidence->programs;
    FOR_ITEMS (program, *left) {
        bool is_shared = false;
        FOR_ITEMS (same, *right)
            is_shared |= project_is_same_program(program, same);
        if (!is_shared)
            return false;
    }
    return true;
}

/* One kernel can serve two algorithms, as a scan's step serves the naive and the efficient one. */
static bool is_launched_otherwise(const PassReviews *passes, const PassReview *pass)
{
    const Evidence *own = pass->review.evidence;
    FOR_ITEMS (other, *passes) {
        const Evidence *theirs = other->review.evidence;
        if (other->variant == pass->variant && own->cases.count && theirs->cases.count &&
            g_str_equal(own->cases.items->shape, theirs->cases.items->shape) &&
            own->launch_count != theirs->launch_count)
            return true;
    }
    return false;
}

const char *variants_shared_name(const PassReviews *passes, const Review *whole)
{
    FOR_ITEMS (required, whole->task->rubric.kernels)
        FOR_ITEMS (pass, *passes)
            if (required->points > 0 && !is_taken(passes, required) && launched(pass)->count &&
                (!have_same_programs(pass, pass->variant) || is_launched_otherwise(passes, pass)) &&
                !(required->name && is_in_source(whole, pass, required->name)))
                return launched(pass)->items->name;
    return NULL;
}
