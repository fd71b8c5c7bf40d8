# The public library. It links into users' programs, so it needs nothing of ours.
LIBDIR ?= $(PREFIX)/lib
OPSCOPE_SONAME := libopscope.so.1
OPSCOPE_HEADERS := opscope.h opscope.f90
OPSCOPE_LIBRARIES := libopscope.a libopscope.so $(OPSCOPE_SONAME)

EXTRA_TARGETS += $(OPSCOPE_LIBRARIES:%=$O/lib/%)
INSTALL_TARGETS += install-libopscope
UNINSTALL_TARGETS += uninstall-libopscope

$O/obj/libopscope/opscope.o: ALL_CFLAGS += -fPIC
$O/lib/libopscope.a: $O/obj/libopscope/opscope.o

# It stays loaded, or each plug-in's turn would leave a ring behind.
$O/lib/$(OPSCOPE_SONAME): $O/obj/libopscope/opscope.o
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) -shared -Wl,-soname,$(@F),-z,nodelete -o $@ $<

$O/lib/libopscope.so: $O/lib/$(OPSCOPE_SONAME)
	ln -sf $(<F) $@

.PHONY: install-libopscope uninstall-libopscope
install-libopscope: $(OPSCOPE_LIBRARIES:%=$O/lib/%)
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/include $(OPSCOPE_HEADERS:%=include/%)
	install -D -m 644 -t $(DESTDIR)$(LIBDIR) $O/lib/libopscope.a $O/lib/$(OPSCOPE_SONAME)
	install -D -m 644 libopscope/LICENSE $(DESTDIR)$(PREFIX)/share/doc/opscope/LICENSE.libopscope
	ln -sf $(OPSCOPE_SONAME) $(DESTDIR)$(LIBDIR)/libopscope.so
	sed 's|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR)|; s|@VERSION@|$(VERSION)|' \
		libopscope/opscope.pc.in | \
		install -D -m 644 /dev/stdin $(DESTDIR)$(LIBDIR)/pkgconfig/opscope.pc

uninstall-libopscope:
	rm -f $(OPSCOPE_HEADERS:%=$(DESTDIR)$(PREFIX)/include/%) \
		$(OPSCOPE_LIBRARIES:%=$(DESTDIR)$(LIBDIR)/%) $(DESTDIR)$(LIBDIR)/pkgconfig/opscope.pc
