# The library that `operf --heap` preloads. operf finds it from its own place, built or installed.
HEAP_LIBRARY := libexec/opscope/libopscope-heap.so
HEAP_OBJECTS := $(call objects,$(wildcard libheap/*.c))
# It runs inside other programs, so it may need no sanitizer's runtime and nothing that musl lacks.
HEAP_CFLAGS := -fPIC -fno-plt -fvisibility=hidden -fno-builtin -fasynchronous-unwind-tables \
	-fno-sanitize=all -fno-lto -fno-stack-protector -U_FORTIFY_SOURCE -ftls-model=initial-exec

EXTRA_TARGETS += $O/$(HEAP_LIBRARY)
INSTALL_TARGETS += install-libheap
UNINSTALL_TARGETS += uninstall-libheap

$(HEAP_OBJECTS): ALL_CFLAGS += $(HEAP_CFLAGS)
$O/bin/operf: | $O/$(HEAP_LIBRARY)

# new.c changes the table of symbols, which so may share no page with code.
$O/$(HEAP_LIBRARY): $(HEAP_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) $(HEAP_CFLAGS) -shared -Wl,-z,now,-z,separate-code \
		-o $@ $^ -ldl

.PHONY: install-libheap uninstall-libheap
install-libheap: $O/$(HEAP_LIBRARY)
	install -D -m 644 $< $(DESTDIR)$(PREFIX)/$(HEAP_LIBRARY)

uninstall-libheap:
	rm -f $(DESTDIR)$(PREFIX)/$(HEAP_LIBRARY)
