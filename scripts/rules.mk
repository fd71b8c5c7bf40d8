# What `make install` adds to the programs. Nothing is written outside PREFIX, and no program has
# the prefix compiled in, so several installations can stand side by side.
UNITDIR ?= $(PREFIX)/lib/systemd/system
TO := $(DESTDIR)$(PREFIX)
COMPLETIONS := $(TO)/share/bash-completion/completions
DKMS_DIR := $(TO)/src/opscope-$(VERSION)

MAN_PAGES := $(patsubst docs/man/%.scd,$O/man/%,$(wildcard docs/man/*.1.scd))
ADMIN_SCRIPTS := $(wildcard scripts/install-* scripts/uninstall-*)
UNITS := opscope.service opscope-export.service
COMMANDS = $(notdir $(PROGRAMS)) opcontrol opctl-delegate

EXTRA_TARGETS += $(MAN_PAGES)
INSTALL_TARGETS += install-extras install-dkms
UNINSTALL_TARGETS += uninstall-extras

$O/man/%: docs/man/%.scd
	@mkdir -p $(@D)
	scdoc <$< >$@

.PHONY: install-extras install-dkms uninstall-extras refuse-oprofile
# OProfile's commands have the same names. Ours are told by the opctl beside them.
refuse-oprofile:
	@test -e $(TO)/bin/opctl || for name in $(COMMANDS); do \
		test ! -e $(TO)/bin/$$name || { \
			echo "$(TO)/bin/$$name is not opscope's: is OProfile installed there?" \
				'Choose another PREFIX.' >&2; exit 1; }; \
	done

$(INSTALL_TARGETS) $(UNINSTALL_TARGETS): refuse-oprofile

install-extras: all
	install -D -t $(TO)/bin $O/bin/opctl scripts/opctl-delegate
	ln -sf opctl $(TO)/bin/opcontrol
	install -D -t $(TO)/libexec/opscope $(ADMIN_SCRIPTS)
	install -m 644 -t $(TO)/libexec/opscope scripts/delegation.bash
	install -D -m 644 -t $(TO)/share/man/man1 $(MAN_PAGES)
	ln -sf opctl.1 $(TO)/share/man/man1/opcontrol.1
	for name in $(wildcard README.md docs/*.md docs/*.png docs/examples/*); do \
		install -D -m 644 $$name $(TO)/share/doc/opscope/$$name || exit; \
	done
	install -D -m 644 scripts/completion.bash $(COMPLETIONS)/opctl
	for name in $(filter-out opctl,$(COMMANDS)); do ln -sf opctl $(COMPLETIONS)/$$name; done
	for name in $(UNITS); do \
		sed 's|@BINDIR@|$(PREFIX)/bin|' scripts/$$name.in | \
			install -D -m 644 /dev/stdin $(DESTDIR)$(UNITDIR)/$$name || exit; \
	done

install-dkms:
	install -D -m 644 -t $(DKMS_DIR) $(MODULE_SOURCES)
	sed 's|@VERSION@|$(VERSION)|' scripts/dkms.conf.in | \
		install -m 644 /dev/stdin $(DKMS_DIR)/dkms.conf

uninstall-extras:
	rm -f $(TO)/bin/opcontrol $(TO)/bin/opctl-delegate $(addprefix $(DESTDIR)$(UNITDIR)/,$(UNITS)) \
		$(addprefix $(TO)/share/man/man1/,$(notdir $(MAN_PAGES)) opcontrol.1) \
		$(addprefix $(COMPLETIONS)/,$(COMMANDS))
	rm -rf $(TO)/libexec/opscope $(TO)/share/doc/opscope $(DKMS_DIR)
