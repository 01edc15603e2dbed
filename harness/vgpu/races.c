#include "vgpu/races.h"

#define INLINE static inline __attribute__((always_inline))

INLINE bool is_local(const Use *use)
{
    return use->object->space == SPACE_LOCAL;
}

/* Whether no access from now on can race with it. */
INLINE bool is_past(const Use *use, Access old)
{
    const Group *group = use->warp->group;
    if (!is_local(use))
        return old.tick < use->machine->launch.first_tick;
    return old.tick < (old.item == ITEM_ASYNC_COPY ? group->first_tick : group->barrier_tick[true]);
}

static bool is_ordered_in_group(const Use *use, Access old)
{
    const Group *group = use->warp->group;
    const Tick *tick = machine_tick_at(use->machine, old.tick);
    if (tick->group != group->index)
        return false;
    if (old.item == ITEM_ASYNC_COPY)
        return !tick->event || old.tick == use->machine->clock;
    return old.item == use->item || old.tick < group->barrier_tick[is_local(use)] ||
           (old.item / WARP_LANES == use->item / WARP_LANES &&
            old.tick < MAX(use->warp->barrier_tick[is_local(use)],
                           use->warp->met[use->item % WARP_LANES][old.item % WARP_LANES]));
}

/* An atomic that has returned a value has happened, and needs no fence. */
static bool is_ordered_by_signal(const Use *use, Access old)
{
    const Group *group = use->warp->group;
    const Tick *tick = machine_tick_at(use->machine, old.tick);
    if (is_local(use))
        return old.tick < group->local_signals.released[old.item] &&
               old.tick < group->local_signals.acquired[use->item];
    if (old.is_atomic && machine_code(use->machine)[old.pc].is_used &&
        (tick->group == group->index ? old.tick < group->last_barrier_tick
                                     : old.tick <= group->acquired_tick))
        return true;
    if (!tick->released)
        return false;
    if (tick->group == group->index)
        return tick->released <= MAX(group->acquired_tick, group->acquired_own_tick);
    return tick->released <= group->acquired_tick &&
           tick->released <= GPOINTER_TO_UINT(g_hash_table_lookup(use->machine->launch.heard,
                                                                  GSIZE_TO_POINTER(tick->group)));
}

static bool is_ordered(const Use *use, Access old)
{
    return is_ordered_in_group(use, old) || is_ordered_by_signal(use, old);
}

INLINE Access access_now(const Use *use)
{
    const Instruction *instruction = use->instruction;
    return (Access){.tick = use->machine->clock,
                    .pc = machine_pc(use->machine, instruction),
                    .item = use->item,
                    .is_atomic = instruction->opcode == DO_ATOMIC || instruction->is_poll,
                    .is_volatile = instruction->is_volatile && !is_local(use)};
}

static bool depends_on_order(const Instruction *instruction)
{
    return instruction->is_used || instruction->is_poll;
}

static void check_pair(const Use *use, Access now, Access old, bool old_writes, bool changes)
{
    const Access read = use->writes ? old : now, write = use->writes ? now : old;
    const bool both_write = use->writes && old_writes;
    const bool is_meant =
        (now.is_atomic && old.is_atomic) || (!both_write && read.is_atomic && write.is_volatile);
    if (!is_meant) {
        const bool repeats_value = both_write && !changes && !now.is_atomic && !old.is_atomic;
        if (!repeats_value && !is_ordered(use, old))
            report_conflict(use, old, old_writes);
    } else if ((depends_on_order(use->instruction) ||
                depends_on_order(&machine_code(use->machine)[old.pc])) &&
               !is_ordered_in_group(use, old)) {
        report_contention(use, old);
    }
}

INLINE void check(const Use *use, Access now, Access *const records[2], guint64 cell,
                  bool are_writes, bool changes)
{
    const Access latest = records[0][cell];
    if (is_past(use, latest) && !latest.has_second)
        return;
    if (!is_past(use, latest))
        check_pair(use, now, latest, are_writes, changes);
    if (latest.has_second && !is_past(use, records[1][cell]))
        check_pair(use, now, records[1][cell], are_writes, changes);
}

/* Whether something could race with the old access and not with the new one. */
INLINE bool is_needed(const Use *use, Access now, Access old)
{
    return !is_past(use, old) && ((now.is_atomic && !old.is_atomic) || !is_ordered(use, old));
}

/* Two are enough: whoever comes next differs from at least one of them. */
INLINE void remember(const Use *use, Access *now, Access *const records[2], guint64 cell)
{
    const Access latest = records[0][cell];
    now->has_second = latest.has_second && is_needed(use, *now, records[1][cell]);
    const bool has_room = !now->has_second || (records[1][cell].is_atomic && !latest.is_atomic);
    if (has_room && is_needed(use, *now, latest)) {
        records[1][cell] = latest;
        now->has_second = true;
    }
}

/* Reading such an atomic of its own tells a group nothing more about the others. */
static bool has_acquired_with(const Use *use, Access write)
{
    return machine_tick_at(use->machine, write.tick)->group == use->warp->group->index &&
           machine_code(use->machine)[write.pc].is_used;
}

/* What a group has released can reach others only through an atomic that one of them has met. */
static void note_heard(const Use *use, Access write)
{
    GHashTable *heard = use->machine->launch.heard;
    const guint64 writer = machine_tick_at(use->machine, write.tick)->group;
    if (writer != use->warp->group->index &&
        GPOINTER_TO_UINT(g_hash_table_lookup(heard, GSIZE_TO_POINTER(writer))) < write.tick)
        g_hash_table_insert(heard, GSIZE_TO_POINTER(writer), GUINT_TO_POINTER((guint32)write.tick));
}

INLINE void acquire(const Use *use, Access now, Access write)
{
    Group *group = use->warp->group;
    if (!now.is_atomic || !(write.is_atomic || write.is_volatile) || is_past(use, write))
        return;
    if (!is_local(use))
        note_heard(use, write);
    if (!depends_on_order(use->instruction))
        return;
    if (is_local(use))
        group->local_signals.acquired[use->item] = group->local_signals.fenced;
    else if (has_acquired_with(use, write))
        group->acquired_own_tick = MAX(group->acquired_own_tick, write.tick);
    else
        group->acquired_tick = MAX(group->acquired_tick, write.tick);
}

void races_read(const Use *use, Memory *memory, guint64 cell)
{
    Access now = access_now(use);
    const Access write = memory->writes[0][cell];
    check(use, now, memory->writes, cell, true, false);
    acquire(use, now, write);
    remember(use, &now, memory->reads, cell);
    now.is_settled = now.has_second && !now.is_atomic && use->item != ITEM_ASYNC_COPY &&
                     write.tick < use->warp->group->barrier_tick[is_local(use)] &&
                     memory_state(memory, cell << memory->shift) == STATE_SET;
    memory->reads[0][cell] = now;
}

void races_write(const Use *use, Memory *memory, guint64 cell, bool changes)
{
    Access now = access_now(use);
    check(use, now, memory->writes, cell, true, changes);
    check(use, now, memory->reads, cell, false, changes);
    acquire(use, now, memory->writes[0][cell]);
    if (now.is_atomic && is_local(use))
        use->warp->group->local_signals.released[use->item] =
            use->warp->group->local_signals.fenced;
    remember(use, &now, memory->writes, cell);
    /* An atomic that returns what earlier ones left comes after them all. */
    if (now.has_second && use->instruction->is_used && memory->writes[1][cell].is_atomic)
        now.has_second = false;
    memory->writes[0][cell] = now;
    if (memory->reads[0][cell].is_settled)
        memory->reads[0][cell].is_settled = false;
}

void races_fence(Machine *machine, Group *group, guint flags)
{
    const guint32 now = machine_tick(machine, group);
    if (flags & FENCE_GLOBAL)
        group->fenced_tick = now;
    if (flags & FENCE_LOCAL)
        group->local_signals.fenced = now;
}

void races_release(Machine *machine, Group *group)
{
    if (group->released_tick >= group->fenced_tick)
        return;
    const guint32 now = machine_tick(machine, group);
    machine->work += (group->fenced_tick - group->released_tick) / 4;
    for (; group->released_tick < group->fenced_tick; group->released_tick++) {
        Tick *tick = machine_tick_at(machine, group->released_tick);
        if (tick->group == group->index)
            tick->released = now;
    }
}
