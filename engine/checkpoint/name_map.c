#include "engine/checkpoint/name_map.h"

#include <stdlib.h>
#include <string.h>

#include "base/log.h"

/* With no `name` it only checks the rule. */
static tstop_status expand(const tstop_name_rule *rule, const tstop_pattern *pattern, const char *name,
                           tstop_text *out, tstop_error *err) {
    for (const char *at = rule->source; *at; at++) {
        const char *piece = at;
        size_t length = 1;
        bool is_escaped = *at == '$';
        if (is_escaped) at++;
        if (is_escaped && *at != '$') {
            size_t groups = tstop_pattern_group_count(pattern), group = (size_t)(*at - '0');
            if (*at < '0' || *at > '9' || group > groups)
                return tstop_fail(
                    err, TSTOP_INVALID,
                    "each $ in \"%s\" needs a group's number, and \"%s\" has %zu group%s. Write $$ "
                    "for a $",
                    rule->source, rule->variable, groups, groups == 1 ? "" : "s");
            if (name) piece = tstop_pattern_group(pattern, name, group, &length);
        }
        if (name) tstop_text_append_bytes(out, piece, length);
    }
    return TSTOP_OK;
}

tstop_status tstop_name_map_init(tstop_name_map *map, const tstop_warm_start *settings, tstop_error *err) {
    *map = (tstop_name_map){settings, calloc(settings->variable_count + 1, sizeof(tstop_name_matcher)),
                            calloc(settings->name_count + 1, sizeof(tstop_name_matcher))};
    if (!map->selectors || !map->rules) return tstop_fail_no_memory(err);
    for (size_t i = 0; i < settings->variable_count; i++)
        TSTOP_TRY(tstop_pattern_compile(settings->variables[i], &map->selectors[i].pattern, err));
    for (size_t i = 0; i < settings->name_count; i++) {
        const tstop_name_rule *rule = &settings->names[i];
        if (!rule->variable || !rule->source)
            return tstop_fail(err, TSTOP_INVALID, "names[%zu] needs both a variable and a source", i);
        TSTOP_TRY(tstop_pattern_compile_whole(rule->variable, &map->rules[i].pattern, err));
        TSTOP_TRY(expand(rule, map->rules[i].pattern, NULL, NULL, err));
    }
    return TSTOP_OK;
}

static void free_matchers(tstop_name_matcher *matchers, size_t count) {
    for (size_t i = 0; matchers && i < count; i++) tstop_pattern_free(matchers[i].pattern);
    free(matchers);
}

void tstop_name_map_release(tstop_name_map *map) {
    free_matchers(map->selectors, map->settings->variable_count);
    free_matchers(map->rules, map->settings->name_count);
    *map = (tstop_name_map){0};
}

static tstop_status match(tstop_name_matcher *matcher, const char *name, bool *matches, tstop_error *err) {
    TSTOP_TRY(tstop_pattern_match(matcher->pattern, name, matches, err));
    matcher->has_matched |= *matches;
    return TSTOP_OK;
}

tstop_status tstop_name_map_selects(tstop_name_map *map, const char *variable, bool *is_selected,
                                    tstop_error *err) {
    *is_selected = map->settings->variable_count == 0;
    for (size_t i = 0; i < map->settings->variable_count; i++) {
        bool matches;
        TSTOP_TRY(match(&map->selectors[i], variable, &matches, err));
        *is_selected |= matches;
    }
    return TSTOP_OK;
}

tstop_status tstop_name_map_apply(tstop_name_map *map, const char *variable, tstop_text *source,
                                  bool *is_transposed, tstop_error *err) {
    *is_transposed = false;
    bool matches = false;
    for (size_t i = 0; !matches && i < map->settings->name_count; i++) {
        TSTOP_TRY(match(&map->rules[i], variable, &matches, err));
        if (!matches) continue;
        *is_transposed = map->settings->names[i].transpose;
        TSTOP_TRY(expand(&map->settings->names[i], map->rules[i].pattern, variable, source, err));
    }
    if (!matches) tstop_text_append(source, variable);
    return tstop_text_status(source, err);
}

void tstop_name_map_warn_of_unused(const tstop_name_map *map) {
    const tstop_warm_start *settings = map->settings;
    for (size_t i = 0; i < settings->variable_count; i++)
        if (!map->selectors[i].has_matched)
            tstop_warn("warm start: no variable's name starts with \"%s\"", settings->variables[i]);
    for (size_t i = 0; i < settings->name_count; i++)
        if (!map->rules[i].has_matched && !settings->names[i].is_optional)
            tstop_warn(
                "warm start: the rule for \"%s\" was not used. It must match a whole name, without \":0\"",
                settings->names[i].variable);
}
