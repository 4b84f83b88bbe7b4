# SPDX-License-Identifier: GPL-2.0

TOOLS += $(B)/hns-trace

TRACE_PACKAGES := libtracecmd libtracefs libtraceevent json-c
TRACE_OBJS := $(call objects,$(wildcard tools/hns-trace/*.c))

$(TRACE_OBJS): OBJ_CFLAGS = -Wno-missing-field-initializers \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(TRACE_PACKAGES)))

$(B)/hns-trace: $(TRACE_OBJS) $(DECODE_OBJS) \
		$(call objects,tools/plugin/record.c tools/plugin/relay.c)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(shell $(PKG_CONFIG) --libs $(TRACE_PACKAGES))
