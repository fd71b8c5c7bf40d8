# `make module [KDIR=DIR] [ARCH=arm64 CROSS_COMPILE=aarch64-linux-gnu-]`
KDIR ?= /lib/modules/$(shell uname -r)/build
KBUILD_MAKE ?= $(MAKE)
# All that kbuild needs, when copied into one folder.
MODULE_SOURCES := module/Kbuild $(wildcard module/*.[ch]) include/opscope_abi.h

# $(call kbuild,FOLDER,SOURCES). kbuild writes beside its sources, so it is given links to them.
# It has its own meaning for O, so it must not inherit our command line.
define kbuild
@test -f '$(KDIR)/Makefile' || { echo 'There are no kernel headers in $(KDIR).' \
	'Install the linux-headers package of your kernel, or set KDIR.' >&2; exit 1; }
@test "$$(readlink $1/kernel)" = "$$(realpath '$(KDIR)')" || \
	{ rm -rf $1 && mkdir -p $1 && ln -s "$$(realpath '$(KDIR)')" $1/kernel; }
@ln -sfr -t $1 $2
MAKEFLAGS= $(KBUILD_MAKE) -C '$(KDIR)' M='$(abspath $1)' KCFLAGS='$(WERROR)' $(KBUILD_FLAGS) modules
endef

.PHONY: module
module:
	$(call kbuild,$O/module,$(MODULE_SOURCES))
