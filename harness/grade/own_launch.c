#include "grade/own_launch.h"

#include "submission/source_numbers.h"
#include "vgpu/gpu.h"

enum {
    MAX_LAUNCHES = 16,
    MAX_TEMPLATE_TOKENS = 64,
    MAX_THREADS_PER_ELEMENT = 32,
    /* Every usual block divides it, and so does any usual number of elements for a block. */
    EVEN_SIZE = (1 << 16) * 3 * 25,
};

/* One <<<...>>> in the text. */
typedef struct {
    SourceNumbers *numbers;
    TokenRange settings[NUMBERS_MAX_ITEMS], arguments[NUMBERS_MAX_ITEMS];
    int setting_count, argument_count;
    GivenNumber sizes[CLG_MAX_ARGUMENTS];
    int parameter_of[CLG_MAX_ARGUMENTS], size_count;
} Site;

static const Token *launched_name(const Token *first, const Token *opening)
{
    const Token *name = opening - 1;
    for (int angles = 0; name > first && opening - name < MAX_TEMPLATE_TOKENS; name--) {
        if (!angles && name->kind == TOKEN_WORD)
            break;
        angles += token_is(name, ">") + 2 * token_is(name, ">>") - token_is(name, "<");
    }
    return name;
}

/* With one name for two sizes, there is no telling which of them the grid follows. */
static bool repeats_a_size(const Site *site, const Token *name)
{
    const Token *origin = source_numbers_origin(site->numbers, name);
    g_autofree char *text = g_strndup(origin->text, origin->length);
    for (int i = 0; i < site->size_count; i++)
        if (token_is(source_numbers_origin(site->numbers, site->sizes[i].name), text))
            return true;
    return false;
}

/* Each size must be passed as a plain name, which the grid can then be worked out from. */
static bool name_sizes(Site *site, const Signature *kernel)
{
    int index = 0;
    FOR_ITEMS (parameter, kernel->parameters) {
        if (parameter->space == PARAMETER_LOCAL)
            continue;
        if (index == site->argument_count)
            return false;
        const TokenRange argument = site->arguments[index++];
        if (parameter->space != PARAMETER_PRIVATE || parameter->is_real)
            continue;
        if (argument.end - argument.first != 1 ||
            source_numbers_may_be_part(site->numbers, argument.first))
            return false;
        if (argument.first->kind != TOKEN_WORD)
            continue;
        if (repeats_a_size(site, argument.first))
            return false;
        site->parameter_of[site->size_count] = index - 1;
        site->sizes[site->size_count++].name = argument.first;
    }
    return index == site->argument_count;
}

/* With every size at EVEN_SIZE, but for one that is so many times larger. */
static bool evaluate(Site *site, int setting, int larger, int times, gint64 value[3])
{
    GivenNumber given[2 * CLG_MAX_ARGUMENTS];
    for (int i = 0; i < site->size_count; i++) {
        given[i] =
            (GivenNumber){site->sizes[i].name, (gint64)EVEN_SIZE * (i == larger ? times : 1)};
        given[site->size_count + i] =
            (GivenNumber){source_numbers_origin(site->numbers, given[i].name), given[i].value};
    }
    return source_numbers_evaluate(site->numbers, site->settings[setting], given,
                                   2 * site->size_count, value);
}

/* One block to spare is a way to round up. */
static bool read_axis(Site *site, int index, LaunchAxis *axis)
{
    gint64 base[3], doubled[3], tripled[3], blocks = 0;
    double product = 1;
    if (!evaluate(site, 0, -1, 1, base))
        return false;
    for (int i = 0; i < site->size_count; i++) {
        if (!evaluate(site, 0, i, 2, doubled) || !evaluate(site, 0, i, 3, tripled))
            return false;
        const gint64 growth = doubled[index] - base[index];
        if (tripled[index] - doubled[index] != growth || (growth && blocks && growth != blocks))
            return false;
        blocks = growth ?: blocks;
        axis->sizes |= growth ? 1U << site->parameter_of[i] : 0;
        product *= growth ? EVEN_SIZE : 1;
    }
    if (!blocks)
        return base[index] == 1;
    if (blocks < 0 || product > 0x1p52 || (guint64)product % blocks)
        return false;
    axis->elements = (guint64)product / blocks;
    return base[index] == blocks || base[index] == blocks + 1;
}

static bool read_constant(Site *site, int setting, gint64 value[3])
{
    gint64 other[3];
    bool is_constant = setting < site->setting_count && evaluate(site, setting, -1, 1, value);
    for (int i = 0; is_constant && i < site->size_count; i++)
        is_constant = evaluate(site, setting, i, 0, other) && !memcmp(value, other, sizeof other);
    return is_constant;
}

static bool read_launch(TokenRange file, const Token *opening, const Signature *kernel,
                        OwnLaunch *launch)
{
    g_autoptr(SourceNumbers) numbers = source_numbers_new(file, opening);
    Site site = {.numbers = numbers};
    const Token *closing = source_numbers_split((TokenRange){opening + 2, file.end}, site.settings,
                                                &site.setting_count);
    gint64 block[3], shared[3];
    if (!closing || file.end - closing < 3 || !token_is(closing + 2, "(") ||
        !source_numbers_split((TokenRange){closing + 3, file.end}, site.arguments,
                              &site.argument_count) ||
        !name_sizes(&site, kernel) || !read_constant(&site, 1, block))
        return false;
    SET_TEXT(launch->kernel, kernel->name);
    if (kernel->parameters.count > (guint)site.argument_count) {
        if (!read_constant(&site, 2, shared) || shared[0] < 1 || shared[0] > GPU_LOCAL_BYTES)
            return false;
        launch->shared_bytes = shared[0];
    }
    guint32 sizes = 0;
    for (int i = 0; i < 3; i++) {
        LaunchAxis *axis = &launch->axes[i];
        if (block[i] < 1 || block[i] > GPU_MAX_GROUP_ITEMS || !read_axis(&site, i, axis) ||
            (axis->sizes & sizes) ||
            /* More threads than elements could make the large sizes too long to check. */
            (axis->sizes && axis->elements * MAX_THREADS_PER_ELEMENT < (guint64)block[i]))
            return false;
        axis->threads = block[i];
        sizes |= axis->sizes;
    }
    return sizes;
}

/* Launches that follow each other depend on each other's blocks, so only a lone one is replaced. */
static bool is_launched_alone(const Job *job, const char *kernel)
{
    bool is_launched = false;
    FOR_ITEMS (one, job->cases) {
        if (plan_launch_count(one->plan) > 1)
            return false;
        for (guint64 i = 0; i < one->plan->step_count; i++) {
            const clg_step *step = &one->plan->steps[i];
            is_launched |= step->kind == CLG_LAUNCH && g_str_equal(step->kernel, kernel);
        }
    }
    return is_launched;
}

static OwnLaunch *find_launch(const OwnLaunches *launches, const char *kernel)
{
    FOR_ITEMS (launch, *launches)
        if (g_str_equal(launch->kernel, kernel))
            return launch;
    return NULL;
}

/* Returns whether the job will launch the kernel in this way. */
static bool add_launch(OwnLaunches *launches, const Job *job, const Signatures *kernels,
                       TokenRange file, const Token *opening)
{
    const Token *token = launched_name(file.first, opening);
    g_autofree char *name = g_strndup(token->text, token->length);
    const Signature *kernel = bind_find_kernel(kernels, name);
    OwnLaunch launch;
    memset(&launch, 0, sizeof launch); /* With its padding, since it is compared as bytes. */
    if (!kernel || opening->in_directive || !is_launched_alone(job, name) ||
        !read_launch(file, opening, kernel, &launch))
        return false;
    const OwnLaunch *earlier = find_launch(launches, name);
    if (!earlier)
        memcpy(LIST_ADD(*launches), &launch, sizeof launch);
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison)
    return !earlier || !memcmp(earlier, &launch, sizeof launch);
}

static bool read_program(OwnLaunches *launches, const Job *job, const Signatures *kernels,
                         GBytes *source)
{
    static const char launchers[] =
        " cudaLaunchKernel cudaLaunchKernelEx cudaLaunchCooperativeKernel cuLaunchKernel ";
    static const char conditions[] = " if ifdef ifndef ";
    g_autoptr(GArray) tokens =
        tokens_scan(g_bytes_get_data(source, NULL), g_bytes_get_size(source));
    if (!tokens->len)
        return false;
    const TokenRange file = {(Token *)tokens->data, (Token *)tokens->data + tokens->len};
    bool may_differ = false;
    int count = 0, open_conditions = 0;
    for (const Token *at = file.first + 1; at + 1 < file.end; at++) {
        if (at[-1].starts_directive)
            open_conditions += token_is_among(at, conditions) - token_is(at, "endif");
        may_differ |= token_is_among(at, launchers);
        /* A launch inside an #if may be one that is no longer used. */
        if (token_is(at, "<<") && token_is(at + 1, "<") && !token_is(at - 1, "operator"))
            may_differ |= ++count > MAX_LAUNCHES || !add_launch(launches, job, kernels, file, at) ||
                          open_conditions > 0;
    }
    return may_differ;
}

bool own_launches_read(OwnLaunches *launches, const Job *job, const Signatures *kernels)
{
    bool may_differ = false;
    FOR_ITEMS (program, job->programs)
        if (program->language == PROGRAM_CUDA && job->origin == LAUNCH_DEFAULT)
            may_differ |= read_program(launches, job, kernels, program->source);
    return may_differ;
}

void own_launches_add_shared_memory(const OwnLaunches *launches, clg_plan *plan)
{
    for (clg_step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        const OwnLaunch *own = find_launch(launches, step->kernel);
        if (own && own->shared_bytes && step->argument_count < CLG_MAX_ARGUMENTS)
            step->arguments[step->argument_count++] = clg_local(own->shared_bytes);
    }
}

void own_launches_set_grids(const OwnLaunches *launches, clg_plan *plan)
{
    for (clg_step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        const OwnLaunch *own = find_launch(launches, step->kernel);
        for (int i = 0; own && i < 3; i++) {
            const LaunchAxis *axis = &own->axes[i];
            guint64 product = 1;
            for (guint32 p = 0; p < step->argument_count; p++)
                product *= axis->sizes >> p & 1 ? step->arguments[p].value : 1;
            step->local.size[i] = axis->threads;
            step->global.size[i] =
                (axis->sizes ? MAX(clg_pieces(product, axis->elements), 1) : 1) * axis->threads;
        }
    }
}
