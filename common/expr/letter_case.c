/* UPPER, LOWER and INITCAP, by Unicode's rules whatever the user's locale. */
#include <ctype.h>
#include <locale.h>
#include <wctype.h>

#include "expr/characters.h"
#include "expr/scratch.h"

/* The variant is the first of the letters that change. */
enum {
    TO_UPPER = 'a',
    TO_LOWER = 'A',
    LETTER_COUNT = 26
};

static struct value change_ascii(const struct call *call)
{
    const uint64_t ones = 0x0101010101010101;
    uint64_t first = (uint64_t)call_variant(call);
    struct text text = call_text(call, 0);
    char *changed = arena_alloc(call->arena, text.size);
    for (size_t offset = 0; offset < text.size; offset += sizeof(uint64_t)) {
        uint64_t word = text_load_word(text.data + offset);
        uint64_t from_first = word + (0x80 - first) * ones;
        uint64_t past_last = word + (0x80 - first - LETTER_COUNT) * ones;
        word ^= (from_first & ~past_last & CHARACTERS_HIGH_BITS) >> 2;
        memcpy(changed + offset, &word, sizeof word);
    }
    return value_of_text(call->arguments[0].type, (struct text){changed, text.size});
}

static bool has_case(uint32_t code, locale_t unicode)
{
    return iswupper_l(code, unicode) || iswlower_l(code, unicode);
}

static char *put_upper(char *to, uint32_t code, locale_t unicode)
{
    return code == U'ß' ? stpcpy(to, "SS") : utf8_encode(to, towupper_l(code, unicode));
}

static char *put_lower(char *to, uint32_t code, uint32_t previous, struct text rest,
                       locale_t unicode)
{
    if (code == U'İ')
        return stpcpy(to, "i\u0307");
    if (code == U'Σ' && has_case(previous, unicode)) {
        uint32_t next = 0;
        utf8_decode(rest, &next);
        return stpcpy(to, has_case(next, unicode) ? "σ" : "ς");
    }
    return utf8_encode(to, towlower_l(code, unicode));
}

static struct value apply_case(const struct call *call)
{
    struct text rest = call_text(call, 0);
    if (characters_are_ascii(rest))
        return change_ascii(call);
    locale_t unicode = *(const locale_t *)call->node->prepared;
    struct buffer *out = scratch_begin();
    char *to = buffer_reserve(out, 2 * rest.size);
    uint32_t previous = 0;
    uint32_t code;
    for (size_t size; (size = utf8_decode(rest, &code)); previous = code) {
        rest = text_between(rest.data + size, text_end(rest));
        to = call_variant(call) == TO_UPPER ? put_upper(to, code, unicode)
                                            : put_lower(to, code, previous, rest, unicode);
    }
    buffer_commit(out, to);
    return scratch_finish(call, call->arguments[0].type);
}

static void release_locale(void *locale)
{
    freelocale(locale);
}

static bool prepare_case(struct node *node, struct expr_scope *scope, struct error *error)
{
    locale_t *unicode = arena_alloc(&scope->arena, sizeof(locale_t));
    *unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    if (!*unicode)
        return error_set_system(error, "%s() needs the C.UTF-8 locale", node->function->name);
    expr_scope_own(scope, release_locale, *unicode);
    node->prepared = unicode;
    return true;
}

/* As in Flink, a word is a run of ASCII letters and digits. */
static struct value apply_initcap(const struct call *call)
{
    struct text text = call_text(call, 0);
    char *changed = arena_alloc(call->arena, text.size);
    bool is_in_word = false;
    for (size_t i = 0; i < text.size; i++) {
        int byte = (unsigned char)text.data[i];
        changed[i] = (char)(is_in_word ? tolower(byte) : toupper(byte));
        is_in_word = isalnum(byte);
    }
    return call_string(call, (struct text){changed, text.size});
}

const struct function letter_case_functions[] = {
    {"upper", "s", apply_case, .prepare = prepare_case, .variant = TO_UPPER},
    {"lower", "s", apply_case, .prepare = prepare_case, .variant = TO_LOWER},
    {"initcap", "s", .apply = apply_initcap},
    {0},
};
