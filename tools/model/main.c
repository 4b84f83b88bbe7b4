// SPDX-License-Identifier: GPL-2.0
#include <getopt.h>
#include <netinet/ether.h>
#include <stdlib.h>

#include "control.h"
#include "fault.h"
#include "loop.h"
#include "pcap.h"
#include "pci.h"
#include "report.h"
#include "sock.h"
#include "vfio.h"
#include "wire.h"

struct model_config model = {
	.hw = HIP09,
	.mac = { 0x02, 0x68, 0x6e, 0x73, 0x00, 0x01 },
};

struct options {
	const char *socket, *wire_listen, *wire_connect, *control, *pcap,
		*journal;
	const char **faults;
	size_t fault_count;
};

static const char usage[] =
	"Usage: hns-model --socket PATH [OPTION]...\n"
	"Be a HiSilicon RoCE NIC for QEMU's vfio-user-pci, until QEMU leaves.\n"
	"\n"
	"  --socket PATH        where to wait for QEMU\n"
	"  --hw hip09|hip08     which chip to be (hip09)\n"
	"  --mac MAC            the factory address (02:68:6e:73:00:01)\n"
	"  --wire-listen PATH   wait for a peer: a model, or QEMU's -netdev stream\n"
	"  --wire-connect PATH  join a peer that is waiting\n"
	"  --pcap FILE          capture the port's frames\n"
	"  --journal FILE       log commands, doorbells, WQEs and CQEs\n"
	"  --control PATH       take commands on this socket; try 'help'\n"
	"  --fault SPEC         arm a fault, such as drop,rate=1%; may be repeated\n"
	"  --help, --version\n"
	"\n"
	"See hns-model(1).\n";

static void set_hw(const char *name)
{
	if (!strcmp(name, "hip09"))
		model.hw = HIP09;
	else if (!strcmp(name, "hip08"))
		model.hw = HIP08;
	else
		die("--hw %s: not hip09 or hip08", name);
}

static void set_mac(const char *text)
{
	static const u8 zero[MAC_LEN];
	const struct ether_addr *mac = ether_aton(text);

	if (!mac || strlen(text) != 3 * MAC_LEN - 1)
		die("--mac %s: not of the form 02:68:6e:73:00:01", text);
	memcpy(model.mac, mac, MAC_LEN);
	if (model.mac[0] & 1 || !memcmp(model.mac, zero, MAC_LEN))
		die("--mac %s: not a unicast address", text);
}

static void parse_options(int argc, char **argv, struct options *o)
{
	static const struct option known[] = {
		{ "socket", required_argument, NULL, 's' },
		{ "hw", required_argument, NULL, 'w' },
		{ "mac", required_argument, NULL, 'm' },
		{ "wire-listen", required_argument, NULL, 'L' },
		{ "wire-connect", required_argument, NULL, 'C' },
		{ "pcap", required_argument, NULL, 'p' },
		{ "journal", required_argument, NULL, 'j' },
		{ "control", required_argument, NULL, 'c' },
		{ "fault", required_argument, NULL, 'f' },
		{ "help", no_argument, NULL, 'h' },
		{ "version", no_argument, NULL, 'V' },
		{},
	};
	int option;

	while ((option = getopt_long(argc, argv, "h", known, NULL)) != -1) {
		switch (option) {
		case 's':
			o->socket = optarg;
			break;
		case 'w':
			set_hw(optarg);
			break;
		case 'm':
			set_mac(optarg);
			break;
		case 'L':
			o->wire_listen = optarg;
			break;
		case 'C':
			o->wire_connect = optarg;
			break;
		case 'p':
			o->pcap = optarg;
			break;
		case 'j':
			o->journal = optarg;
			break;
		case 'c':
			o->control = optarg;
			break;
		case 'f':
			o->faults[o->fault_count++] = optarg;
			break;
		case 'h':
			fputs(usage, stdout);
			exit(EXIT_SUCCESS);
		case 'V':
			puts("hns-model " HNS_VERSION);
			exit(EXIT_SUCCESS);
		default:
			die("--help lists the options");
		}
	}
	if (optind < argc)
		die("unexpected argument '%s'", argv[optind]);
	if (!o->socket)
		die("--socket is required; --help lists the options");
	if (o->wire_listen && o->wire_connect)
		die("--wire-listen and --wire-connect exclude each other");
}

int main(int argc, char **argv)
{
	struct options o = { .faults = zalloc(argc * sizeof(*o.faults)) };

	parse_options(argc, argv, &o);
	loop_init();
	pci_reset();

	for (size_t i = 0; i < o.fault_count; i++) {
		const char *error = fault_add(o.faults[i]);

		if (error)
			die("--fault %s: %s", o.faults[i], error);
	}
	free(o.faults);

	if (o.wire_listen)
		sock_serve(o.wire_listen, wire_attach);
	if (o.wire_connect)
		wire_attach(sock_connect(o.wire_connect));
	if (o.control)
		sock_serve(o.control, control_attach);
	/* The last socket to appear, so that a script need wait for no other. */
	sock_serve(o.socket, vfio_attach);

	/* Only now: a second model, started by mistake, must not empty the first's. */
	if (o.pcap)
		pcap_open(o.pcap);
	if (o.journal)
		journal_open(o.journal);

	loop_run();
	if (fflush(NULL))
		die("cannot finish writing the journal or the capture");
	return vfio_failed() ? EXIT_FAILURE : EXIT_SUCCESS;
}
