#include "vgpu/report.h"

enum {
    MAX_FINDINGS_OF_A_KIND = 3,
};

static void write_id(char *text, const guint64 id[3], guint dimensions)
{
    static const char *const formats[] = {"%lu", "(%lu, %lu)", "(%lu, %lu, %lu)"};
    g_snprintf(text, FINDING_TEXT, formats[dimensions - 1], id[0], id[1], id[2]);
}

static void name_item(const Launch *launch, guint64 group, guint item, char *text)
{
    guint64 id[3];
    machine_global_id(launch, group, item % ITEM_ASYNC_COPY, id);
    write_id(text, id, launch->dimensions);
}

static Finding finding_at(const Kernel *kernel, guint pc, FindingKind kind)
{
    Finding finding = {.kind = kind, .line = kernel_code(kernel)[pc].line};
    g_strlcpy(finding.kernel, kernel->name, FINDING_TEXT);
    return finding;
}

static gint64 divide_down(gint64 value, gint64 unit)
{
    return value / unit - (value % unit < 0);
}

/* A buffer goes by the name and type of the parameter that the access came through. */
static void name_element(Finding *finding, const Kernel *kernel, guint pc, Object object,
                         gint64 offset)
{
    const guint from = kernel_code(kernel)[pc].parameter;
    const Parameter *parameter =
        from ? &g_array_index(kernel->parameters, Parameter, from - 1) : NULL;
    if (parameter && object.is_buffer && parameter->is_pointer) {
        object.name = parameter->name;
        object.element_bytes = parameter->element_bytes;
    }
    if (!object.name)
        return;
    const gint64 index = divide_down(offset, object.element_bytes), row = object.row_length;
    const gint64 length = object.bytes / object.element_bytes;
    finding->index = index;
    finding->length = length;
    finding->is_local = object.space == SPACE_LOCAL;
    finding->is_buffer = object.is_buffer;
    g_strlcpy(finding->array, object.name, FINDING_TEXT);
    finding->is_lone = object.is_lone;
    const bool is_single = object.is_lone && index == 0;
    g_snprintf(finding->element, FINDING_TEXT,
               is_single ? "%.64s"
               : row     ? "%.64s[%ld][%ld]"
                         : "%.64s[%ld]",
               object.name, row ? divide_down(index, row) : index,
               row ? index - divide_down(index, row) * row : 0);
    g_snprintf(finding->extent, FINDING_TEXT, row ? "%.64s[%ld][%ld]" : "%.64s[%ld]", object.name,
               row ? length / row : length, row);
}

static Finding describe_use(const Use *use, FindingKind kind)
{
    const Launch *launch = &use->machine->launch;
    const guint pc = machine_pc(use->machine, use->instruction);
    Finding finding = finding_at(launch->kernel, pc, kind);
    name_item(launch, use->warp->group->index, use->item, finding.item);
    name_element(&finding, launch->kernel, pc, *use->object, use->offset);
    finding.writes = use->writes;
    finding.alignment = use->instruction->alignment;
    return finding;
}

static bool is_listening(const Machine *machine)
{
    return !machine->is_muted && !machine->is_unchecked && !machine->launch.is_guessing;
}

/* Whether a finding of that kind on that line would be new. known is set if it would not. */
static bool is_new(const Machine *machine, FindingKind kind, int line, Finding **known)
{
    int count = 0;
    for (guint i = 0; i < machine->findings->len; i++) {
        Finding *finding = &g_array_index(machine->findings, Finding, i);
        count += finding->kind == (int)kind;
        if (finding->kind == (int)kind &&
            (finding->line == line || (kind != FINDING_UNSET && finding->other_line == line))) {
            *known = finding;
            return false;
        }
    }
    return is_listening(machine) && count < MAX_FINDINGS_OF_A_KIND;
}

static void add(Machine *machine, const Finding *finding)
{
    if (is_new(machine, finding->kind, finding->line, &(Finding *){NULL}))
        g_array_append_vals(machine->findings, finding, 1);
}

void report_use(const Use *use, FindingKind kind)
{
    Finding *known = NULL;
    if (!is_new(use->machine, kind, use->instruction->line, &known) &&
        (!known || !is_listening(use->machine) ||
         (known->detail == DETAIL_SEVERAL_ITEMS && known->writes >= use->writes)))
        return;
    Finding finding = describe_use(use, kind);
    if (!known) {
        add(use->machine, &finding);
        return;
    }
    finding.detail = g_str_equal(finding.item, known->item) ? known->detail : DETAIL_SEVERAL_ITEMS;
    known->detail = finding.detail;
    /* Of one line's accesses, the write does the harm. */
    if (finding.writes && !known->writes)
        *known = finding;
}

static void add_other(Finding *finding, const Use *use, Access other)
{
    const Machine *machine = use->machine;
    name_item(&machine->launch, machine_tick_at(machine, other.tick)->group, other.item,
              finding->other_item);
    finding->other_line = machine_code(machine)[other.pc].line;
}

static void swap_sides(Finding *finding)
{
    const Finding before = *finding;
    finding->line = before.other_line;
    finding->other_line = before.line;
    finding->writes = before.other_writes;
    finding->other_writes = before.writes;
    g_strlcpy(finding->item, before.other_item, FINDING_TEXT);
    g_strlcpy(finding->other_item, before.item, FINDING_TEXT);
}

/* Whether the other access comes later in the code that runs after the last barrier. That code may
 * go round a loop, so what stands before the barrier comes last. */
static bool comes_later(const Use *use, Access other)
{
    const guint32 start = use->warp->group->last_barrier_pc;
    return other.pc - start > machine_pc(use->machine, use->instruction) - start;
}

static bool has_race_on(const Machine *machine, const char *array)
{
    for (guint i = 0; i < machine->findings->len; i++) {
        const Finding *finding = &g_array_index(machine->findings, Finding, i);
        if (finding->kind == FINDING_RACE && g_str_equal(finding->array, array))
            return true;
    }
    return false;
}

void report_conflict(const Use *use, Access other, bool other_writes)
{
    Machine *machine = use->machine;
    const Group *group = use->warp->group;
    const bool is_in_group = machine_tick_at(machine, other.tick)->group == group->index;
    const FindingKind kind =
        is_in_group && other.item == ITEM_ASYNC_COPY ? FINDING_NOT_AWAITED : FINDING_RACE;
    if (!is_new(machine, kind, use->instruction->line, &(Finding *){NULL}) ||
        has_race_on(machine, use->object->name))
        return;
    Finding finding = describe_use(use, kind);
    add_other(&finding, use, other);
    finding.other_writes = other_writes;
    if (!is_in_group) {
        finding.detail = group->acquired_tick ? DETAIL_UNFENCED : DETAIL_BETWEEN_GROUPS;
        /* Against an atomic, the plain access is the one to change. */
        if (use->instruction->opcode == DO_ATOMIC)
            swap_sides(&finding);
    } else if (kind == FINDING_RACE && other.tick < group->last_barrier_tick) {
        finding.detail = DETAIL_WRONG_FENCE;
        finding.via_line = machine_code(machine)[group->last_barrier_pc].line;
    } else if (kind == FINDING_RACE) {
        if (!finding.is_local && other.tick < group->acquired_own_tick)
            finding.detail = DETAIL_SIGNALLED;
        if (comes_later(use, other))
            swap_sides(&finding);
    }
    if (!has_race_on(machine, finding.array))
        add(machine, &finding);
}

void report_contention(const Use *use, Access other)
{
    Machine *machine = use->machine;
    const guint32 count = ++machine->launch.contentions[machine_pc(machine, use->instruction)];
    /* Swapping and polling are how right kernels cope with any order, so they are blamed last. */
    const Instruction *code = use->instruction;
    const bool copes = code->is_poll || code->compares;
    const guint32 weight = copes ? 1 : 2 + count;
    if (weight <= 2 * machine->most_contentions)
        return;
    machine->most_contentions = weight;
    machine->contended = describe_use(use, FINDING_ORDER);
    add_other(&machine->contended, use, other);
    if (!use->instruction->is_used && !use->instruction->is_poll)
        swap_sides(&machine->contended);
}

void report_barrier(Machine *machine, const Group *group, guint pc, guint item, guint absent_item,
                    int other_pc)
{
    const Instruction *code = machine_code(machine);
    Finding finding = finding_at(machine->launch.kernel, pc, FINDING_BARRIER);
    name_item(&machine->launch, group->index, item, finding.item);
    name_item(&machine->launch, group->index, absent_item, finding.other_item);
    finding.detail = code[pc].scope != SCOPE_GROUP ? DETAIL_SUB_GROUP : DETAIL_NONE;
    finding.via_line = code[pc].call_line;
    if (other_pc >= 0)
        finding.other_line = code[other_pc].call_line ?: code[other_pc].line;
    add(machine, &finding);
    machine->is_muted |= !machine->launch.is_guessing;
}

void report_outside_mask(Machine *machine, const Warp *warp, guint pc, guint lane)
{
    Finding finding = finding_at(machine->launch.kernel, pc, FINDING_BARRIER);
    name_item(&machine->launch, warp->group->index, warp->first_item + lane, finding.item);
    finding.detail = DETAIL_OUTSIDE_MASK;
    add(machine, &finding);
    machine->is_muted |= !machine->launch.is_guessing;
}

void report_unawaited_copy(Machine *machine, const Group *group, guint pc)
{
    Finding finding = finding_at(machine->launch.kernel, pc, FINDING_NOT_AWAITED);
    name_item(&machine->launch, group->index, 0, finding.item);
    for (guint i = 0; i < machine->findings->len; i++)
        if (g_array_index(machine->findings, Finding, i).kind == FINDING_NOT_AWAITED)
            return;
    add(machine, &finding);
}

guint16 report_origin(const Use *use)
{
    Machine *machine = use->machine;
    const Launch *launch = &machine->launch;
    const guint pc = machine_pc(machine, use->instruction);
    if (!launch->origins[pc] && FIRST_ORIGIN + machine->origins->len < ORIGIN_UNKNOWN) {
        launch->origins[pc] = FIRST_ORIGIN + machine->origins->len;
        g_ptr_array_add(machine->origins,
                        g_memdup2(&(Origin){.kernel = launch->kernel, .pc = pc}, sizeof(Origin)));
    }
    if (!launch->origins[pc])
        return FIRST_ORIGIN;
    Origin *origin = machine->origins->pdata[launch->origins[pc] - FIRST_ORIGIN];
    __typeof__(&origin->lanes[0]) lane = &origin->lanes[use->item % WARP_LANES];
    lane->object = use->object ? *use->object : (Object){0};
    lane->offset = use->offset;
    lane->dimensions = launch->dimensions;
    for (int axis = 0; axis < 3; axis++)
        lane->id[axis] = use->warp->group->id[axis] * launch->step->local.size[axis] +
                         use->warp->local_ids[axis].u64[use->item % WARP_LANES];
    return launch->origins[pc];
}

static const Origin *origin_at(const Machine *machine, guint16 number)
{
    return machine->origins->pdata[number - FIRST_ORIGIN];
}

/* By the preferred lane, if that has been at the origin. */
static Finding describe_origin(const Origin *origin, guint lane, FindingDetail detail)
{
    const Instruction *instruction = &kernel_code(origin->kernel)[origin->pc];
    Finding finding = finding_at(origin->kernel, origin->pc, FINDING_UNSET);
    finding.detail = detail;
    while (!origin->lanes[lane].dimensions)
        lane = (lane + 1) % WARP_LANES;
    if (instruction->opcode == DO_UNSET)
        g_strlcpy(finding.element, instruction->text, FINDING_TEXT);
    else
        write_id(finding.item, origin->lanes[lane].id, origin->lanes[lane].dimensions);
    name_element(&finding, origin->kernel, origin->pc, origin->lanes[lane].object,
                 origin->lanes[lane].offset);
    return finding;
}

void report_unset_use(Machine *machine, const Warp *warp, const Instruction *instruction,
                      Register place, LaneMask lanes, FindingDetail detail)
{
    machine->launch.is_guessing |= warp->origins[place] == ORIGIN_UNKNOWN;
    if (!is_listening(machine))
        return;
    const Origin *origin = origin_at(machine, warp->origins[place]);
    if (!is_new(machine, FINDING_UNSET, kernel_code(origin->kernel)[origin->pc].line,
                &(Finding *){NULL}))
        return;
    Finding finding = describe_origin(origin, __builtin_ctz(lanes), detail);
    if (origin->kernel->program == machine->launch.kernel->program)
        finding.other_line = instruction->line;
    add(machine, &finding);
}

void report_unset_output(Machine *machine, guint16 origin, const char *buffer, guint64 index)
{
    Finding finding =
        describe_origin(origin_at(machine, origin), index % WARP_LANES, DETAIL_REACHES_OUTPUT);
    g_snprintf(finding.output, FINDING_TEXT, "%s[%lu]", buffer, index);
    add(machine, &finding);
}
