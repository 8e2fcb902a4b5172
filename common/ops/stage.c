#include "ops/stage.h"

#include "stream/watermark.h"

enum {
    TICKS_PER_INTERVAL = 10
};

static bool control(struct op *op, struct text line, struct error *error)
{
    struct stage *stage = (struct stage *)op;
    struct text argument;
    if (line_parse_control(line, &argument) != CONTROL_WATERMARK) {
        op_pass_on(op, line);
        return true;
    }
    int64_t watermark_us;
    if (!watermark_parse(argument, &watermark_us, error))
        return false;
    watermark_us -= stage->watermark_lag_us;
    emitter_print_held(&stage->emitter, watermark_us);
    if (!stage->close(stage, watermark_us, error))
        return false;
    watermark_write(&op->output->buffer, watermark_us);
    return true;
}

bool stage_tick(struct op *op, struct error *error)
{
    (void)error;
    if (emitter_is_due(&((struct stage *)op)->emitter))
        op->pause(op);
    return true;
}

static void print_held(struct op *op)
{
    emitter_print_held(&((struct stage *)op)->emitter, SCHEDULE_NEVER);
}

static bool finish(struct op *op, struct error *error)
{
    struct stage *stage = (struct stage *)op;
    op->pause(op);
    return !stage_is_final(stage) || stage->close(stage, SCHEDULE_NEVER, error);
}

/* What an earlier run held back must come first, in case --every has been dropped since. */
static void restored(struct op *op)
{
    op->pause(op);
}

bool stage_init(struct stage *stage, const char *key_list, const struct emit_settings *settings,
                struct error *error)
{
    struct op *op = &stage->op;
    op_init(op);
    op->store = store_new();
    op->control = control;
    op->tick = stage_tick;
    op->tick_ms = (settings->every_ms + TICKS_PER_INTERVAL - 1) / TICKS_PER_INTERVAL;
    op->finish = finish;
    op->pause = print_held;
    op->restored = restored;
    emitter_init(&stage->emitter, op, settings);
    if (settings->is_final && settings->every_ms)
        return error_set(error, "--final and --every do not go together");
    if (!keys_compile(&stage->keys, key_list, &op->scope, error))
        return false;
    op->traits = (struct op_traits){
        .keys = &stage->keys,
        .memory = OP_MEMORY_ALWAYS,
        .product = settings->is_final ? OP_PRODUCT_FACTS : OP_PRODUCT_CHANGES,
        .is_final = settings->is_final,
        .has_windows = stage->keys.window_end != NULL,
    };
    return true;
}

void stage_release(struct stage *stage)
{
    emitter_release(&stage->emitter);
    op_release(&stage->op);
}
