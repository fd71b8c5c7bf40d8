# libopd is what opctl shares with the daemon.
OPD_SOURCES := $(addprefix daemon/,channel.c describe.c driver.c folder.c)
$(call library,opd,$(OPD_SOURCES),-lacl)
$(call program,oprofiled,$(filter-out $(OPD_SOURCES),$(wildcard daemon/*.c)),opd settings collect events image arch db util,-lcap)

# The self-test profiles opctl's own functions, whose names must survive stripping.
SELF_TEST_NAMES := -Wl,--export-dynamic-symbol='selftest_*'
$(call program,opctl,$(wildcard control/opctl/*.c control/selftest/*.c) control/paths.c,\
	opd settings collect events image arch db util,$$(SELF_TEST_NAMES))
EXTRA_TARGETS += $O/bin/opcontrol
$O/bin/opcontrol: | $O/bin/opctl
	ln -sf opctl $@
