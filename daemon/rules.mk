# libopd is what opctl shares with the daemon.
OPD_SOURCES := $(addprefix daemon/,channel.c driver.c settings.c folder.c)
$(call library,opd,$(OPD_SOURCES),-lacl)
$(call program,oprofiled,$(filter-out $(OPD_SOURCES),$(wildcard daemon/*.c)),opd collect events image arch db util,-lcap)

$(call program,opctl,$(wildcard control/opctl/*.c),opd events image arch db util)
EXTRA_TARGETS += $O/bin/opcontrol
$O/bin/opcontrol: | $O/bin/opctl
	ln -sf opctl $@
