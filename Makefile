# Each folder describes its own libraries and programs in its *.mk files.
VERSION := 0.1.0
O ?= build
PREFIX ?= /usr/local
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g
# CI sets -Werror. A user's newer compiler may warn of more, and must still build.
WERROR ?=
# After a compound literal, gcc 10 forgets that an initializer names its fields.
FALSE_WARNINGS := $(if $(filter 10 10.%,$(shell $(CC) -dumpversion)),-Wno-missing-field-initializers)

ALL_CPPFLAGS = -D_GNU_SOURCE -DOPSCOPE_VERSION='"$(VERSION)"' -I. -Iinclude -Ilibutil/compat \
	-I$O/gen $(CPPFLAGS)
ALL_CFLAGS = -std=gnu11 -pthread -Wall -Wextra -Wno-unused-parameter -Wmissing-prototypes \
	$(FALSE_WARNINGS) $(WERROR) -fno-math-errno -ffunction-sections -fdata-sections $(CFLAGS)
ALL_LDFLAGS = -pthread -Wl,--as-needed -Wl,--gc-sections $(LDFLAGS)

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
.SECONDEXPANSION:

objects = $(patsubst %.c,$O/obj/%.o,$1)
archives = $(patsubst %,$O/lib/lib%.a,$1)
# The linker's arguments for our libraries $1 and for what they need. Before glibc 2.34, dlopen()
# was a library apart.
link_with = -Wl,--start-group $(call archives,$1) -Wl,--end-group $(foreach l,$1,$(LIBS_$l)) -ldl

# $(call library,NAME,SOURCES,SYSTEM_LIBRARIES)
define library_rules
LIBRARIES += $1
LIBS_$1 = $3
$O/lib/lib$1.a: $(call objects,$2)
endef
library = $(eval $(call library_rules,$1,$2,$3))

# $(call program,NAME,SOURCES,OUR_LIBRARIES[,SYSTEM_LIBRARIES]). A program names every library of
# ours that it reaches, so a dependency in the wrong direction fails to link.
define program_rules
PROGRAMS += $O/bin/$1
$O/bin/$1: $(call objects,$2) $(call archives,$3)
	@mkdir -p $$(@D)
	$$(CC) $$(ALL_CFLAGS) $$(ALL_LDFLAGS) -o $$@ $(call objects,$2) $$(call link_with,$3) $4
endef
program = $(eval $(call program_rules,$1,$2,$3,$4))

# Such a file may also add to EXTRA_TARGETS (built by `make`), GENERATED (headers that must exist
# before anything compiles), INSTALL_TARGETS and UNINSTALL_TARGETS.
include $(filter-out tests/% $O/%,$(wildcard */*.mk)) tests/rules.mk

$O/obj/%.o: %.c | $(GENERATED)
	@mkdir -p $(@D)
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

$O/lib/lib%.a:
	@mkdir -p $(@D)
	@rm -f $@
	$(AR) rcs $@ $^

.PHONY: all clean install uninstall print-cppflags
all: $(PROGRAMS) $(EXTRA_TARGETS)

install: all $(INSTALL_TARGETS)
	install -D -t $(DESTDIR)$(PREFIX)/bin $(PROGRAMS)

uninstall: $(UNINSTALL_TARGETS)
	rm -f $(PROGRAMS:$O/%=$(DESTDIR)$(PREFIX)/%)

clean:
	rm -rf $O

# For the linters.
print-cppflags: | $(GENERATED)
	@printf '%s\n' $(ALL_CPPFLAGS)

-include $(shell find $O/obj -name '*.d' 2>/dev/null)
