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

.DEFAULT_GOAL := tools
.DELETE_ON_ERROR:
.PHONY: tools demo setup test soak lint bench clean

include $(wildcard tools/*/build.mk tests/*/*.mk)

tools: $(TOOLS)

$(B)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(TOOL_CFLAGS) $(OBJ_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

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

soak: setup
	tests/run ^soak/

bench: setup
	@set -e; for bench in tests/bench/*.bench; do echo "== $$bench"; $$bench; done

clean:
	rm -rf $(B)
