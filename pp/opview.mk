# opview holds its page, which takes Node and `make page-deps` to bundle. Without them it is left
# out, and everything else is built.
PAGE := pp/page
PAGE_FILE := $O/gen/opview.html
ALL_CPPFLAGS += -DVIEW_PAGE_FILE='"$(PAGE_FILE)"'

.PHONY: page-deps no-opview
page-deps: $(PAGE)/node_modules/.package-lock.json
$(PAGE)/node_modules/.package-lock.json: $(PAGE)/package-lock.json
	cd $(PAGE) && npm ci --silent --no-audit --no-fund

ifneq ($(and $(wildcard $(PAGE)/node_modules/esbuild),$(shell command -v node)),)
$(call program,opview,$(wildcard pp/opview/*.c),\
	front pp settings disasm pack sym image arch events db util,-lmicrohttpd -lresolv)
$O/obj/pp/opview/page.o: $(PAGE_FILE)
$(PAGE_FILE): $(PAGE)/build.js $(PAGE)/package-lock.json $(shell find $(PAGE)/src -type f)
	@mkdir -p $(@D)
	node $< >$@

# opview looks for the wrapper beside itself.
$O/bin/opview: | $O/bin/opctl-delegate
$O/bin/opctl-delegate: scripts/opctl-delegate
	install -D $< $@
else
EXTRA_TARGETS += no-opview
no-opview:
	@echo 'opview is left out: run `scripts/setup page`, which installs Node and what the page needs.'
endif
