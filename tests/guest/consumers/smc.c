// SPDX-License-Identifier: GPL-2.0
/* SMC falls back to TCP without a word, so only a trace can tell that this used RDMA. */
#include "sockets.h"

#include <errno.h>
#include <signal.h>

static int smc_socket(const char *address, int port)
{
	int fd = must(socket(AF_SMC, SOCK_STREAM, 0), "socket");

	bind_to(fd, address, port);
	return fd;
}

static void send_all(int fd, size_t size)
{
	for (size_t done = 0; done < size;)
		done += must(write(fd, data + done, size - done), "write");
}

static void receive_all(int fd, size_t size)
{
	if (must(recv(fd, data, size, MSG_WAITALL), "recv") != size)
		errx(1, "the stream ended within %zu bytes", size);
}

static void answer(int fd)
{
	for (const size_t *size = sizes; *size; size++) {
		receive_all(fd, *size);
		complement(*size);
		send_all(fd, *size);
	}
	close(fd);
}

/* Like a real server, it outlives a connection that fails. */
static void serve(const char *address)
{
	int listener = smc_socket(address, SERVER_PORT);

	must(listen(listener, 1), "listen");
	signal(SIGCHLD, SIG_IGN);
	say_ready();
	for (;;) {
		int fd = accept(listener, NULL, NULL);

		if (fd < 0 && errno == ECONNABORTED)
			continue;
		must(fd, "accept");
		if (!must(fork(), "fork")) {
			answer(fd);
			exit(0);
		}
		close(fd);
	}
}

static void call(const char *address, struct sockaddr_in *server)
{
	int fd = smc_socket(address, 0);

	must(connect(fd, (void *)server, sizeof(*server)), "connect");
	for (const size_t *size = sizes; *size; size++) {
		new_message(*size);
		send_all(fd, *size);
		receive_all(fd, *size);
		check_answer("a message", *size);
	}
}

int main(int argc, char **argv)
{
	return run(argc, argv, serve, call);
}
