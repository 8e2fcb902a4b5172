/* The aggregates that depend on the order of values: min, max and percentile. */
#include "ops/aggregate.h"
#include "ops/digit_watch.h"
#include "state/heap.h"

/* A value and how many rows have it. Its owner is the group. */
struct member {
    struct entry entry;
    struct blob value; /* as first spelled */
    int64_t count;
    int64_t changes;
    struct heap_links links;
    bool is_upper; /* for percentile */
};

struct multiset {
    struct table members;
    struct heap_kind least_first;
    struct heap_kind greatest_first;
    struct value fraction; /* for percentile */
};

static int compare_members(const struct store *store, const void *a, const void *b)
{
    return blob_compare(store, &((const struct entry *)a)->key, &((const struct entry *)b)->key);
}

static struct multiset *make_multiset(struct aggregate *aggregate)
{
    struct multiset *set = aggregate->own = arena_new(aggregate->arena, sizeof *set);
    table_init(&set->members, aggregate->store, sizeof(struct member));
    set->least_first = (struct heap_kind){
        .slab = set->members.slab,
        .offset = offsetof(struct member, links),
        .compare = compare_members,
    };
    set->greatest_first = set->least_first;
    set->greatest_first.has_greatest_on_top = true;
    return set;
}

static const struct member *member_at(const struct multiset *set, uint32_t id)
{
    return slab_at(set->members.slab, id);
}

static struct member *edit_member(const struct multiset *set, uint32_t id)
{
    return slab_edit(set->members.slab, id);
}

/* A new member is in no heap yet, and shows by its count being just what was added. */
static uint32_t count_in(const struct aggregate *aggregate, uint32_t group,
                         const struct operand *operand, int64_t count, bool is_fact)
{
    const struct multiset *set = aggregate->own;
    uint32_t id = table_find_or_add(&set->members, group, &operand->key);
    struct member *member = edit_member(set, id);
    if (!member->count)
        blob_set_value(aggregate->store, &member->value, operand->value);
    member->count += count;
    member->changes += is_fact ? 0 : count;
    return id;
}

static uint32_t count_out(const struct multiset *set, uint32_t group, const struct operand *operand)
{
    uint32_t id = table_find(&set->members, group, &operand->key);
    if (!member_at(set, id)->changes)
        return NO_ID;
    struct member *member = edit_member(set, id);
    member->count--;
    member->changes--;
    return id;
}

static void free_member(const struct multiset *set, uint32_t id)
{
    blob_clear(set->members.slab->store, &edit_member(set, id)->value);
    table_remove(&set->members, id);
}

static void free_heap(const struct multiset *set, uint32_t *heap)
{
    while (*heap)
        free_member(set, heap_dismantle(&set->least_first, heap));
}

/* min and max */

enum direction {
    LEAST = 1,
    GREATEST = -1,
};

/* Of facts only the best is kept. Any change may come to lead, so all of those are. */
struct extreme {
    struct blob fact_key;
    struct blob fact_value;
    uint32_t changes; /* a heap */
};

static bool extreme_init(struct aggregate *aggregate, struct value parameter, struct error *error)
{
    (void)parameter;
    (void)error;
    make_multiset(aggregate);
    /* Repeats cannot change the answer, so DISTINCT need not be paid for. */
    aggregate->is_distinct = aggregate->lists_distinct = false;
    aggregate->digit_watch = digit_watch_new(aggregate->arguments[0], aggregate->arena);
    return true;
}

static const struct heap_kind *best_first(const struct aggregate *aggregate)
{
    const struct multiset *set = aggregate->own;
    return aggregate->function->variant == LEAST ? &set->least_first : &set->greatest_first;
}

/* Takes the order of some key against that of the best fact. */
static inline bool beats_facts(const struct aggregate *aggregate, const struct extreme *extreme,
                               int order)
{
    return order * aggregate->function->variant < 0 || blob_is_empty(&extreme->fact_key);
}

static bool extreme_add(const struct aggregate *aggregate, struct cell cell,
                        const struct operand *operand, bool is_fact)
{
    struct extreme *extreme = cell.state;
    if (!is_fact) {
        uint32_t id = count_in(aggregate, cell.group, operand, 1, false);
        if (member_at(aggregate->own, id)->count == 1)
            heap_add(best_first(aggregate), &extreme->changes, id);
        return extreme->changes == id;
    }
    if (!beats_facts(aggregate, extreme,
                     probe_compare(&operand->key, aggregate->store, &extreme->fact_key)))
        return false;
    probe_store(&operand->key, aggregate->store, &extreme->fact_key);
    blob_set_value(aggregate->store, &extreme->fact_value, operand->value);
    return true;
}

static bool extreme_retract(const struct aggregate *aggregate, struct cell cell,
                            const struct operand *operand)
{
    struct extreme *extreme = cell.state;
    uint32_t id = count_out(aggregate->own, cell.group, operand);
    if (id && !member_at(aggregate->own, id)->count) {
        heap_remove(best_first(aggregate), &extreme->changes, id);
        free_member(aggregate->own, id);
    }
    return id != NO_ID;
}

/* The best change, or NULL if a fact leads. */
static const struct member *leading_change(const struct aggregate *aggregate,
                                           const struct extreme *extreme)
{
    if (!extreme->changes)
        return NULL;
    const struct member *best = member_at(aggregate->own, extreme->changes);
    int order = blob_compare(aggregate->store, &best->entry.key, &extreme->fact_key);
    return beats_facts(aggregate, extreme, order) ? best : NULL;
}

static void extreme_merge(const struct aggregate *aggregate, struct cell into, struct cell from)
{
    struct extreme *extreme = into.state;
    const struct extreme *other = from.state;
    const struct member *change = leading_change(aggregate, other);
    const struct blob *key = change ? &change->entry.key : &other->fact_key;
    if (!beats_facts(aggregate, extreme, blob_compare(aggregate->store, key, &extreme->fact_key)))
        return;
    blob_copy(aggregate->store, &extreme->fact_key, key);
    blob_copy(aggregate->store, &extreme->fact_value, change ? &change->value : &other->fact_value);
}

static struct value extreme_result(const struct aggregate *aggregate, struct cell cell,
                                   const struct eval *eval)
{
    (void)eval;
    const struct extreme *extreme = cell.state;
    const struct member *change = leading_change(aggregate, extreme);
    return blob_value(aggregate->store, change ? &change->value : &extreme->fact_value);
}

static void extreme_clear(const struct aggregate *aggregate, struct cell cell)
{
    struct extreme *extreme = cell.state;
    blob_clear(aggregate->store, &extreme->fact_key);
    blob_clear(aggregate->store, &extreme->fact_value);
    free_heap(aggregate->own, &extreme->changes);
}

/* percentile */

/* Two heaps that meet at the percentile: it lies between their tops. */
struct halves {
    uint32_t lower;
    uint32_t upper;
    int64_t lower_count;
    bool has_double;
};

static bool percentile_init(struct aggregate *aggregate, struct value parameter,
                            struct error *error)
{
    struct multiset *set = make_multiset(aggregate);
    set->fraction =
        value_is_number(parameter) ? number_from(parameter, aggregate->arena, error) : value_null();
    if (set->fraction.type == VALUE_DOUBLE && set->fraction.real >= 0 && set->fraction.real <= 1)
        set->fraction = number_from_double(set->fraction.real, aggregate->arena);
    if (set->fraction.type == VALUE_DECIMAL && set->fraction.scale <= DECIMAL_WORD_DIGITS &&
        set->fraction.integer >= 0 &&
        set->fraction.integer <= decimal_powers_of_ten[set->fraction.scale])
        return true;
    return syntax_fail(aggregate->call, error,
                       "percentile() needs a fraction from 0 to 1, as in percentile(x, 0.95)");
}

/* Gives the rank, from 1, of the value at or below the percentile, and how far past it that is. */
static int64_t lower_rank(const struct multiset *set, int64_t count, struct value *remainder)
{
    __int128 position = (__int128)(count - 1) * set->fraction.integer;
    int64_t one = decimal_powers_of_ten[set->fraction.scale];
    *remainder = value_decimal((int64_t)(position % one), set->fraction.scale);
    return count ? (int64_t)(position / one) + 1 : 0;
}

static void enter_half(const struct multiset *set, struct halves *halves, uint32_t id,
                       bool is_upper)
{
    edit_member(set, id)->is_upper = is_upper;
    halves->lower_count += is_upper ? 0 : member_at(set, id)->count;
    heap_add(is_upper ? &set->least_first : &set->greatest_first,
             is_upper ? &halves->upper : &halves->lower, id);
}

static void leave_half(const struct multiset *set, struct halves *halves, uint32_t id)
{
    bool is_upper = member_at(set, id)->is_upper;
    halves->lower_count -= is_upper ? 0 : member_at(set, id)->count;
    heap_remove(is_upper ? &set->least_first : &set->greatest_first,
                is_upper ? &halves->upper : &halves->lower, id);
}

static void rebalance(const struct multiset *set, struct halves *halves, int64_t count)
{
    struct value remainder;
    int64_t rank = lower_rank(set, count, &remainder);
    for (;;) {
        bool is_short = halves->lower_count < rank;
        uint32_t id = is_short ? halves->upper : halves->lower;
        if (!id || (!is_short && halves->lower_count - member_at(set, id)->count < rank))
            return;
        leave_half(set, halves, id);
        enter_half(set, halves, id, !is_short);
    }
}

static void add_to_halves(const struct aggregate *aggregate, struct cell cell,
                          const struct operand *operand, int64_t count, bool is_fact)
{
    const struct multiset *set = aggregate->own;
    struct halves *halves = cell.state;
    halves->has_double |= operand->is_double;
    uint32_t id = count_in(aggregate, cell.group, operand, count, is_fact);
    const struct member *member = member_at(set, id);
    if (member->count > count)
        halves->lower_count += member->is_upper ? 0 : count;
    else
        enter_half(set, halves, id,
                   compare_members(aggregate->store, member, member_at(set, halves->lower)) > 0);
}

static bool percentile_add(const struct aggregate *aggregate, struct cell cell,
                           const struct operand *operand, bool is_fact)
{
    add_to_halves(aggregate, cell, operand, 1, is_fact);
    rebalance(aggregate->own, cell.state, *cell_count(cell) + 1);
    return true;
}

static bool percentile_retract(const struct aggregate *aggregate, struct cell cell,
                               const struct operand *operand)
{
    const struct multiset *set = aggregate->own;
    struct halves *halves = cell.state;
    uint32_t id = count_out(set, cell.group, operand);
    if (!id)
        return false;
    halves->lower_count -= !member_at(set, id)->is_upper;
    if (!member_at(set, id)->count) {
        leave_half(set, halves, id);
        free_member(set, id);
    }
    rebalance(set, halves, *cell_count(cell));
    return true;
}

static void percentile_merge(const struct aggregate *aggregate, struct cell into, struct cell from)
{
    const struct multiset *set = aggregate->own;
    struct halves *other = from.state;
    struct arena arena = {0};
    while (other->lower || other->upper) {
        uint32_t id =
            heap_dismantle(&set->least_first, other->lower ? &other->lower : &other->upper);
        const struct member *member = member_at(set, id);
        struct operand operand = {
            .value = blob_value(aggregate->store, &member->value),
            .is_double = other->has_double,
        };
        if (operand.value.type == VALUE_NUMERAL)
            operand.value.text = arena_copy(&arena, value_text(operand.value)).data;
        table_key(&set->members, id, &operand.key, &arena);
        add_to_halves(aggregate, into, &operand, member->count, true);
        free_member(set, id);
    }
    arena_release(&arena);
    rebalance(set, into.state, *cell_count(into) + *cell_count(from));
}

static struct value percentile_result(const struct aggregate *aggregate, struct cell cell,
                                      const struct eval *eval)
{
    const struct multiset *set = aggregate->own;
    const struct halves *halves = cell.state;
    if (*cell_count(cell) == 0)
        return value_null();
    struct value remainder;
    int64_t rank = lower_rank(set, *cell_count(cell), &remainder);
    struct value result = blob_value(aggregate->store, &member_at(set, halves->lower)->value);
    if (remainder.integer && halves->lower_count == rank) {
        struct value next = blob_value(aggregate->store, &member_at(set, halves->upper)->value);
        struct value gap = number_subtract(next, result, eval->arena);
        result = number_add(result, number_multiply(gap, remainder, eval->arena), eval->arena);
    }
    return halves->has_double ? value_double(number_to_double(result)) : result;
}

static void percentile_clear(const struct aggregate *aggregate, struct cell cell)
{
    struct halves *halves = cell.state;
    free_heap(aggregate->own, &halves->lower);
    free_heap(aggregate->own, &halves->upper);
}

#define EXTREME_FUNCTION                                                                          \
    .key_use = KEY_ALWAYS, .most_arguments = 1, .state_size = sizeof(struct extreme),             \
    .init = extreme_init, .add = extreme_add, .retract = extreme_retract, .merge = extreme_merge, \
    .result = extreme_result, .clear = extreme_clear

const struct aggregate_function aggregate_order_functions[] = {
    {"min", EXTREME_FUNCTION, .variant = LEAST},
    {"max", EXTREME_FUNCTION, .variant = GREATEST},
    {"percentile", .operand_kind = OPERAND_NUMBER, .key_use = KEY_ALWAYS, .most_arguments = 2,
     .state_size = sizeof(struct halves), .keeps_rows = true, .init = percentile_init,
     .add = percentile_add, .retract = percentile_retract, .merge = percentile_merge,
     .result = percentile_result, .clear = percentile_clear},
    {0},
};
