#include "ops/watermarker.h"

#include "value/temporal.h"

/* No zone has ever turned its clocks back further in one go, but to cross the date line. */
static const int64_t longest_setback_us = 3 * US_PER_HOUR;

struct partition_slot {
    struct entry entry; /* the key is the topic or file, and the owner the partition */
    int64_t time_us;
    int64_t doubted_us;      /* the last row's time, if that was too far ahead */
    int64_t silent_since_us; /* by the real clock; 0 if it has not caught up since its last row */

    /* For this run */
    uint32_t open_count; /* a file may be named twice */
    bool is_idle;
};

static int64_t next_second(int64_t time_us)
{
    if (time_us == WATERMARK_NO_TIME)
        return time_us + 1;
    return (calendar_floor_divide(time_us, US_PER_SECOND) + 1) * US_PER_SECOND;
}

static int64_t printed_us(const struct watermarker *marker)
{
    return *(const int64_t *)slab_at(marker->printed_us, SINGLE_ID);
}

static void set_printed(struct watermarker *marker, int64_t time_us)
{
    *(int64_t *)slab_edit(marker->printed_us, SINGLE_ID) = time_us;
    marker->due_us = next_second(time_us);
}

bool watermarker_init(struct watermarker *marker, const struct watermark_options *options,
                      struct op *op, struct error *error)
{
    *marker = (struct watermarker){.options = *options};
    table_init(&marker->partitions, op->store, sizeof(struct partition_slot));
    marker->printed_us = store_add_single(op->store, sizeof(int64_t));
    set_printed(marker, WATERMARK_NO_TIME);
    if (!options->expression)
        return !(options->idle_ms || options->max_ahead_ms) ||
               error_set(error, "--idle and --max-ahead need --watermark");
    marker->time = expr_compile_text(&op->scope, options->expression, error);
    /* The time is no part of a row, so a clock in it cannot break a retraction. */
    op->scope.volatile_function = NULL;
    return marker->time || error_prefix(error, "--watermark: ");
}

void watermarker_release(struct watermarker *marker)
{
    buffer_release(&marker->name);
}

void watermarker_resume(struct watermarker *marker)
{
    struct slab *slab = marker->partitions.slab;
    for (uint32_t id = 1; id <= slab->counts.last_id; id++) {
        struct partition_slot *slot = slab_edit(slab, id);
        slot->open_count = 0;
        slot->is_idle = false;
    }
    marker->due_us = next_second(printed_us(marker));
}

/* What the wall clock will soon be turned back to, or INT64_MAX. */
static int64_t coming_setback(struct zone zone, int64_t instant_us)
{
    int64_t later_us = instant_us + longest_setback_us;
    int64_t later_offset_us = zone_offset_us(zone, later_us);
    if (later_offset_us >= zone_offset_us(zone, instant_us))
        return INT64_MAX;
    while (later_us - instant_us > 1) {
        int64_t middle_us = instant_us + (later_us - instant_us) / 2;
        if (zone_offset_us(zone, middle_us) == later_offset_us)
            later_us = middle_us;
        else
            instant_us = middle_us;
    }
    return later_us + later_offset_us;
}

bool watermarker_evaluate(const struct watermarker *marker, const struct row *row,
                          struct workspace *workspace, int64_t *time_us)
{
    *time_us = WATERMARK_NO_TIME;
    if (!marker->time || line_is_retraction(row->kind))
        return true;
    struct eval eval = op_eval(row, workspace);
    struct value time = expr_eval_time(marker->time, &eval);
    if (time.type == VALUE_ERROR || time.type == VALUE_NULL)
        return time.type == VALUE_NULL;
    *time_us = temporal_wall_us(time);
    struct zone zone = temporal_zone();
    int64_t setback_us = zone.history ? coming_setback(zone, temporal_instant_us(time)) : INT64_MAX;
    if (setback_us < *time_us)
        *time_us = setback_us;
    return true;
}

static NEVER_INLINE uint32_t find_or_add_slot(struct watermarker *marker, const char *origin,
                                              int32_t partition)
{
    marker->name.size = 0;
    buffer_append(&marker->name, text_of(origin));
    struct probe key;
    probe_init(&key, buffer_text(&marker->name), NULL);
    const struct table *table = &marker->partitions;
    uint32_t owner = (uint32_t)partition + 1;
    uint32_t id = table_find(table, owner, &key);
    if (!id) {
        id = table_add(table, owner, &key);
        struct partition_slot *slot = slab_edit(table->slab, id);
        slot->time_us = slot->doubted_us = WATERMARK_NO_TIME;
    }
    return id;
}

/* Messages come in runs from one partition. */
static inline struct partition_slot *find_slot(struct watermarker *marker, const char *origin,
                                               int32_t partition)
{
    if (UNLIKELY(origin != marker->recent_origin || partition != marker->recent_partition)) {
        marker->recent_origin = origin;
        marker->recent_partition = partition;
        marker->recent_id = find_or_add_slot(marker, origin, partition);
    }
    return slab_edit(marker->partitions.slab, marker->recent_id);
}

static bool holds_time_back(const struct partition_slot *slot)
{
    return slot->open_count && !slot->is_idle;
}

static bool is_lagging(const struct watermarker *marker, const struct partition_slot *slot)
{
    return holds_time_back(slot) && slot->time_us < marker->due_us;
}

/* Once all that are left are idle, time stands at the furthest that any has come. */
static int64_t current_time(const struct watermarker *marker)
{
    const struct slab *slab = marker->partitions.slab;
    int64_t least_us = INT64_MAX;
    int64_t greatest_us = WATERMARK_NO_TIME;
    bool has_open = false;
    for (uint32_t id = 1; id <= slab->counts.last_id; id++) {
        const struct partition_slot *slot = slab_at(slab, id);
        has_open |= slot->open_count > 0;
        if (holds_time_back(slot) && slot->time_us < least_us)
            least_us = slot->time_us;
        if (slot->time_us > greatest_us)
            greatest_us = slot->time_us;
    }
    if (!has_open)
        return WATERMARK_NO_TIME;
    return least_us == INT64_MAX ? greatest_us : least_us;
}

static NEVER_INLINE int64_t advance(struct watermarker *marker, int64_t least_worth_us)
{
    int64_t time_us = current_time(marker);
    if (time_us < least_worth_us)
        return WATERMARK_NO_TIME;
    set_printed(marker, time_us);
    const struct slab *slab = marker->partitions.slab;
    marker->lagging_count = 0;
    for (uint32_t id = 1; id <= slab->counts.last_id; id++)
        marker->lagging_count += is_lagging(marker, slab_at(slab, id));
    return time_us;
}

/* Call it after each change to a slot, saying whether the slot was lagging before. */
static int64_t review(struct watermarker *marker, const struct partition_slot *slot,
                      bool was_lagging)
{
    marker->has_unprinted_progress = true;
    marker->lagging_count += (size_t)is_lagging(marker, slot) - (size_t)was_lagging;
    return marker->lagging_count ? WATERMARK_NO_TIME : advance(marker, marker->due_us);
}

/*
 * A leap ahead, or a first time, counts only when the next row bears it out. So one wild row moves
 * nothing, while a real gap in the data costs one row's wait. A leap past today never counts.
 */
static int64_t believe(const struct watermarker *marker, struct partition_slot *slot,
                       int64_t time_us)
{
    int64_t max_ahead_us = marker->options.max_ahead_ms * US_PER_MS;
    int64_t doubted_us = slot->doubted_us;
    slot->doubted_us = WATERMARK_NO_TIME;
    bool is_first = slot->time_us == WATERMARK_NO_TIME;
    if (!is_first && time_us - slot->time_us <= max_ahead_us)
        return time_us;
    int64_t now_us = temporal_wall_us(temporal_value(VALUE_INSTANT, clock_wall_us()));
    if (!is_first && time_us - now_us > max_ahead_us)
        return WATERMARK_NO_TIME;
    if (doubted_us != WATERMARK_NO_TIME && time_us - doubted_us <= max_ahead_us)
        return time_us;
    slot->doubted_us = time_us;
    return doubted_us;
}

int64_t watermarker_see(struct watermarker *marker, const struct message *message, int64_t time_us)
{
    struct partition_slot *slot = find_slot(marker, message->origin, message->partition);
    bool was_lagging = is_lagging(marker, slot);
    slot->silent_since_us = 0;
    slot->is_idle = false;
    if (marker->options.max_ahead_ms && time_us != WATERMARK_NO_TIME)
        time_us = believe(marker, slot, time_us);
    if (time_us > slot->time_us && slot->open_count == 1)
        slot->time_us = time_us;
    return review(marker, slot, was_lagging);
}

int64_t watermarker_hear(struct watermarker *marker, const struct partition_news *news)
{
    struct partition_slot *slot = find_slot(marker, news->origin, news->partition);
    bool was_holding = holds_time_back(slot);
    bool was_lagging = is_lagging(marker, slot);
    slot->open_count += news->state == PARTITION_OPENED;
    slot->open_count -= news->state == PARTITION_ENDED;
    slot->is_idle = false;
    if (news->state == PARTITION_CAUGHT_UP) {
        int64_t idle_ms = marker->options.idle_ms;
        if (!slot->silent_since_us)
            slot->silent_since_us = news->wall_us;
        slot->is_idle = idle_ms && (news->wall_us - slot->silent_since_us) / US_PER_MS >= idle_ms;
        marker->has_paused = true;
    }
    if (was_holding == holds_time_back(slot))
        return WATERMARK_NO_TIME;
    if (was_holding)
        return review(marker, slot, was_lagging);
    /* More may be about to open, so this is no time to look at the rest. */
    marker->lagging_count += is_lagging(marker, slot);
    return WATERMARK_NO_TIME;
}

int64_t watermarker_end_batch(struct watermarker *marker)
{
    bool is_wanted =
        marker->options.is_live && marker->has_paused && marker->has_unprinted_progress;
    marker->has_paused = false;
    if (!is_wanted)
        return WATERMARK_NO_TIME;
    marker->has_unprinted_progress = false;
    return advance(marker, printed_us(marker) + 1);
}
