#include "sql/plan/settle_cases.h"

#include "sql/plan/substitute.h"

enum answer {
    ANSWER_UNKNOWN,
    ANSWER_NO,
    ANSWER_YES,
};

/* Whether it is `x = 1`, for an x that has one value for a row. */
static bool is_integer_test(const struct term *term)
{
    if (!term_is_call(term, "=") || term->traits)
        return false;
    const struct term *constant = term->arguments[1];
    return type_is_integer(term->arguments[0]->type) && constant->kind == TERM_LITERAL &&
           constant->value.type == VALUE_DECIMAL && !constant->value.scale;
}

static enum answer answer_of(const struct terms *facts, const struct term *test)
{
    for (size_t i = 0; is_integer_test(test) && i < facts->count; i++) {
        const struct term *fact = facts->items[i];
        if (is_integer_test(fact) && term_equal(fact->arguments[0], test->arguments[0]))
            return fact->arguments[1]->value.integer == test->arguments[1]->value.integer
                       ? ANSWER_YES
                       : ANSWER_NO;
    }
    return ANSWER_UNKNOWN;
}

/* The result that every row takes, or NULL. */
static const struct term *find_sure_result(const struct terms *facts, const struct term *choice)
{
    for (size_t i = 0; i + 1 < choice->count; i += 2) {
        enum answer answer = answer_of(facts, choice->arguments[i]);
        if (answer != ANSWER_NO)
            return answer == ANSWER_YES ? choice->arguments[i + 1] : NULL;
    }
    return choice->arguments[choice->count - 1];
}

static bool is_timestamp_cast(const struct term *term)
{
    return term_is_call(term, "cast") && term->type.kind == TYPE_TIMESTAMP;
}

static const struct term *settle(struct planner *planner, const struct term *term, void *facts)
{
    /* A CASE is cast to show its type, which its one result may do already. */
    bool is_cast_case = is_timestamp_cast(term) && term_is_call(term->arguments[0], "case");
    const struct term *choice = is_cast_case ? term->arguments[0] : term;
    const struct term *result =
        term_is_call(choice, "case") ? find_sure_result(facts, choice) : NULL;
    /* A bare value would tell the calls around it more, or less, than the CASE did. */
    if (!result || !result->reading || !term_is_call(result, "cast") ||
        result->type.kind != term->type.kind || result->type.precision != term->type.precision ||
        result->type.scale != term->type.scale)
        return NULL;
    return substitute(planner, result, settle, facts);
}

struct plan_node *settle_cases(struct planner *planner, struct plan_node *node)
{
    /* A job's saved state is known by its expressions. */
    if (node->kind != &node_project || planner->request->job_path)
        return node;
    struct terms facts = {0};
    for (size_t i = 0; i < node->conditions.count; i++)
        terms_add_conjuncts(planner->arena, &facts, node->conditions.items[i]);
    for (size_t i = 0; facts.count && i < node->outputs.count; i++) {
        struct sql_field *field = node->outputs.items[i];
        if (field->is_used && field->term)
            field->term = substitute(planner, field->term, settle, &facts);
    }
    return node;
}
