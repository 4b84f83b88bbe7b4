// SPDX-License-Identifier: GPL-2.0
#include "action.h"
#include "engine.h"
#include "loop.h"
#include "nic/nic.h"
#include "port.h"
#include "report.h"
#include "reset.h"

#define SCHEDULED_MAX 64

struct action {
	struct timer timer;
	/* Returns NULL, or why it cannot be done now. */
	const char *(*run)(const struct action *action);
	u32 type, subtype, queue, ms;
};

static struct action scheduled[SCHEDULED_MAX];

static void link_back(struct timer *timer)
{
	timer_stop(timer);
	port_set_carrier(true);
}

static struct timer link_timer = { .fn = link_back };

static const char *link_up(const struct action *action)
{
	link_back(&link_timer);
	return NULL;
}

static const char *link_down(const struct action *action)
{
	port_set_carrier(false);
	timer_stop(&link_timer);
	if (action->ms)
		timer_start(&link_timer, action->ms * NS_PER_MS);
	return NULL;
}

static const char *reset(const struct action *action)
{
	enum reset_kind kind = RESET_FUNCTION + action->type;

	/* Only the driver can start a function reset; we give it a reason. */
	if (kind == RESET_FUNCTION)
		firmware_ask_function_reset();
	else if (!reset_request(kind))
		return "a reset is already under way";
	return NULL;
}

static const char *event(const struct action *action)
{
	if (!roce_inject_event(action->type, action->subtype, action->queue))
		return "the driver has no async event queue";
	return NULL;
}

static bool parse(struct spec *spec, struct action *action)
{
	static const char *const reset_types[] = { "function", "global", "imp",
						   NULL };

	if (!strcmp(spec->name, "link-up")) {
		action->run = link_up;
	} else if (!strcmp(spec->name, "link-down")) {
		action->run = link_down;
		spec_number(spec, "ms", 1, UINT32_MAX, &action->ms);
	} else if (!strcmp(spec->name, "reset")) {
		action->run = reset;
		action->type = RESET_GLOBAL - RESET_FUNCTION;
		spec_choice(spec, "type", reset_types, &action->type);
	} else if (!strcmp(spec->name, "event")) {
		action->run = event;
		if (!spec_number(spec, "type", 0, 0xff, &action->type))
			spec_fail(spec, "event needs type=");
		spec_number(spec, "subtype", 0, 0xff, &action->subtype);
		spec_number(spec, "queue", 0, 0xffffff, &action->queue);
	}
	return action->run;
}

static void due(struct timer *timer)
{
	struct action *action = container_of(timer, struct action, timer);
	const char *error = action->run(action);

	if (error)
		notice("a scheduled fault did not happen: %s", error);
}

static const char *schedule(const struct action *action, u32 ms)
{
	for (size_t i = 0; i < SCHEDULED_MAX; i++) {
		if (!timer_running(&scheduled[i].timer)) {
			scheduled[i] = *action;
			timer_start(&scheduled[i].timer, ms * NS_PER_MS);
			return NULL;
		}
	}
	return "too many faults are scheduled";
}

bool action_start(struct spec *spec)
{
	struct action action = { .timer.fn = due };
	u32 after = 0;

	if (!parse(spec, &action))
		return false;
	spec_number(spec, "after", 1, UINT32_MAX, &after);
	if (spec_finish(spec))
		spec->error = after ? schedule(&action, after) :
				      action.run(&action);
	return true;
}

void actions_clear(void)
{
	for (size_t i = 0; i < SCHEDULED_MAX; i++)
		timer_stop(&scheduled[i].timer);
	link_back(&link_timer);
}
