// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <time.h>

#include "loop.h"
#include "pcap.h"
#include "port.h"
#include "report.h"

#define MAGIC_NANOSECONDS 0xa1b23c4d
#define LINKTYPE_ETHERNET 1

static FILE *file;

static void flush(struct work *work)
{
	if (fflush(file) || ferror(file))
		die("cannot write the capture: %s", strerror(errno));
}

void pcap_open(const char *path)
{
	u8 header[24] = { 0 };

	file = fopen(path, "we");
	if (!file)
		die("cannot create %s: %s", path, strerror(errno));

	put_le32(header, MAGIC_NANOSECONDS);
	put_le16(header + 4, 2);
	put_le16(header + 6, 4);
	put_le32(header + 16, FRAME_MAX);
	put_le32(header + 20, LINKTYPE_ETHERNET);
	fwrite(header, sizeof(header), 1, file);
	flush(NULL);
}

void pcap_write(const u8 *frame, size_t len)
{
	static struct work flush_work = { .fn = flush };
	struct timespec now;
	u8 header[16];

	if (!file)
		return;

	clock_gettime(CLOCK_REALTIME, &now);
	put_le32(header, now.tv_sec);
	put_le32(header + 4, now.tv_nsec);
	put_le32(header + 8, len);
	put_le32(header + 12, len);
	fwrite(header, sizeof(header), 1, file);
	fwrite(frame, len, 1, file);
	work_queue(&flush_work);
}
