// SPDX-License-Identifier: GPL-2.0
/* perf.data files: "perf script" reads them, and our plugin relays the events. */
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../plugin/relay.h"
#include "input.h"

#define LOST_MARK "PERF_RECORD_LOST lost "

/* In the build folder the plugin lies beside us. Installed, perf finds it. */
static void point_at_plugin(void)
{
	char *self = realpath("/proc/self/exe", NULL), *folder, *plugin;

	if (!self)
		return;
	folder = dirname(self);
	plugin = format("%s/plugin_hns.so", folder);
	if (!access(plugin, R_OK))
		setenv("TRACEEVENT_PLUGIN_DIR", folder, 1);
	free(plugin);
	free(self);
}

/* A workload's exit is the only sign of when the recording ended. */
static FILE *start_perf(const char *file, FILE *messages, pid_t *pid)
{
	char *path = format("%s%s", *file == '/' ? "" : "./", file);
	const char *perf = getenv("PERF") ?: "perf";
	const char *const argv[] = { perf,
				     "script",
				     "--force",
				     "--ns",
				     "--fields=time,event,trace",
				     "--show-lost-events",
				     "--show-task-events",
				     "--input",
				     path,
				     NULL };
	posix_spawn_file_actions_t actions;
	int pipes[2];

	point_at_plugin();
	setenv(HNS_RELAY_VARIABLE, "1", 1);
	if (pipe2(pipes, O_CLOEXEC))
		err(EXIT_FAILURE, "cannot make a pipe");
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, pipes[1], STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, fileno(messages),
					 STDERR_FILENO);
	errno = posix_spawnp(pid, argv[0], &actions, NULL, (char *const *)argv,
			     environ);
	if (errno)
		err(EXIT_FAILURE,
		    "%s: reading it needs perf (Debian: linux-perf); cannot run '%s'",
		    file, argv[0]);
	posix_spawn_file_actions_destroy(&actions);
	close(pipes[1]);
	free(path);
	return must(fdopen(pipes[0], "r"));
}

static bool skip(char **text, const char *prefix)
{
	*text += strspn(*text, " ");
	if (strncmp(*text, prefix, strlen(prefix)))
		return false;
	*text += strlen(prefix);
	return true;
}

/* Returns false to stop reading. */
static bool read_line(struct tracker *t, char *text)
{
	struct hns_event event;
	uint64_t time = strtoull(text, &text, 10) * NSEC_PER_SEC;

	if (!skip(&text, "."))
		return true;
	time += strtoull(text, &text, 10);
	if (!skip(&text, ":"))
		return true;

	if (skip(&text, LOST_MARK)) {
		if (!advance(t, time))
			return false;
		track_gap(t, time, strtoull(text, NULL, 10));
		return true;
	}
	if (!advance(t, time))
		return false;
	if (!skip(&text, HNS_SYSTEM ":") &&
	    !skip(&text, HNS_MAINLINE_SYSTEM ":"))
		return true;

	/* An event that is newer than the plugin prints in its own format. */
	if (hns_find_event(strsep(&text, ":")) < 0 || !text)
		return true;
	text = strstr(text, HNS_RELAY_MARK);
	if (!text || !hns_relay_read(&event, text))
		errx(EXIT_FAILURE,
		     "%s: perf did not load plugin_hns.so; set TRACEEVENT_PLUGIN_DIR to its folder",
		     t->settings->file);
	event.time = time;
	track_event(t, &event);
	return true;
}

/* They may quote names from the file. */
static void repeat_messages(FILE *messages)
{
	char *line = NULL;
	size_t size;

	end_progress();
	rewind(messages);
	while (getline(&line, &size, messages) > 0) {
		if (strstr(line,
			   "'trace' not valid for")) /* our flags' doing */
			continue;
		line[strcspn(line, "\n")] = '\0';
		for (char *c = line; *c; c++)
			*c = isprint((unsigned char)*c) ? *c : '?';
		fprintf(stderr, "perf: %s\n", line);
	}
	free(line);
}

void read_perf(struct tracker *t)
{
	FILE *messages = tmpfile(), *output;
	bool wanted = true;
	char *line = NULL;
	int status = 0;
	size_t size;
	pid_t pid;

	if (!messages)
		err(EXIT_FAILURE, "cannot make a file in " P_tmpdir);
	output = start_perf(t->settings->file, messages, &pid);
	while (wanted && getline(&line, &size, output) > 0)
		wanted = read_line(t, line);
	free(line);
	fclose(output);
	if (!wanted)
		kill(pid, SIGTERM);
	waitpid(pid, &status, 0);

	if (wanted && status) {
		repeat_messages(messages);
		if (!t->events)
			errx(EXIT_FAILURE,
			     "%s: perf cannot read it: it is truncated, has no tracepoints, or needs a newer perf (name one in $PERF)",
			     t->settings->file);
		t->truncated = true;
	}
	fclose(messages);
}
