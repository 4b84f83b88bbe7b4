# SPDX-License-Identifier: GPL-2.0

VERSION := 0.1.0

CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config

# Always added to the user's CFLAGS.
TOOL_CFLAGS := -std=gnu11 -D_GNU_SOURCE -DHNS_VERSION='"$(VERSION)"' -fPIC \
	-Wall -Wextra -Wno-unused-parameter -Wno-sign-compare -Wshadow \
	-Wmissing-prototypes -Wstrict-prototypes

B := build

# Each tool's build.mk adds its file under $(B) to TOOLS, and sets
# OBJ_CFLAGS on those of its objects that need more flags.
TOOLS :=
objects = $(patsubst %.c,$(B)/obj/%.o,$(1))

# The oldest release of each library, by its name in pkg-config, that has all that
# the tools use. Documentation/installing.md and the RPM's spec repeat these.
OLDEST_json-c := 0.14
OLDEST_libbpf := 1.0
OLDEST_libdeflate := 1.0
OLDEST_libibverbs := 1.6
OLDEST_libnl-3.0 := 3.2.21
OLDEST_libtracecmd := 1.3
OLDEST_libtraceevent := 1.5
OLDEST_libtracefs := 1.6

# An order-only prerequisite for the objects that need these libraries.
libraries = $(addprefix $(B)/obj/found/,$(1))

.DEFAULT_GOAL := tools
.DELETE_ON_ERROR:
.PHONY: tools demo setup test soak lint bench clean

include $(wildcard tools/*/build.mk tests/*/*.mk)

tools: $(TOOLS)

$(B)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(TOOL_CFLAGS) $(OBJ_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(B)/obj/found/%:
	@$(PKG_CONFIG) --exists '$* >= $(OLDEST_$*)' || { \
		echo "The tools need $* $(OLDEST_$*) or later, with its headers, and $(PKG_CONFIG)" \
			"finds $$($(PKG_CONFIG) --modversion $* 2>/dev/null || echo none)." \
			"See Documentation/installing.md." >&2; \
		exit 1; }
	@mkdir -p $(@D) && touch $@

# pkg-config also refuses a library if one that it needs is too old, so those come first.
$(call libraries,libtracecmd): | $(call libraries,libtracefs)
$(call libraries,libtracefs): | $(call libraries,libtraceevent)

-include $(shell find $(B)/obj -name '*.d' 2>/dev/null)

demo:
	tools/demo

setup:
	tools/vm/setup
	$(MAKE) tools

test: setup
	tests/run

lint: setup
	tests/run '^static/(?!gates)'

# Building one of these kernels can take longer than the first suite that needs it may run.
soak: setup
	tools/vm/setup 5.10 64k rt
	tests/run ^soak/

bench: setup
	@set -e; for bench in tests/bench/*.bench; do echo "== $$bench"; $$bench; done

clean:
	rm -rf $(B)
