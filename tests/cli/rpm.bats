# The RPM spec, built with Debian's rpm; and what the build does on other systems.
load helpers

setup() { cd "$BATS_TEST_TMPDIR" || return; }

@test "the spec builds packages whose programs work" {
	need rpmbuild rpm2cpio cpio git
	version=$(sed -n 's/^VERSION := //p' "$ROOT/Makefile")
	mkdir SOURCES
	git -C "$ROOT" archive --prefix="opscope-$version/" -o "$PWD/SOURCES/opscope-$version.tar.gz" HEAD
	# Debian's packages are not in rpm's database, so the build's needs cannot be checked.
	MAKEFLAGS='' rpmbuild -bb --quiet --nodeps --dbpath "$PWD/db" -D "_topdir $PWD" -D 'optflags -O0' \
		-D '_binary_payload w1.gzdio' "$ROOT/scripts/opscope.spec"
	tools=(RPMS/*/"opscope-$version"-*.rpm)
	query() { rpm --dbpath "$PWD/db" -qp "$@"; }
	query --requires "${tools[0]}" | grep -x libpfm
	query --conflicts "${tools[0]}" | grep -x oprofile
	query --licensefiles "${tools[0]}" | grep LICENSE.libopscope
	query --list RPMS/noarch/opscope-dkms-*.rpm | grep "/usr/src/opscope-$version/dkms.conf"

	rpm2cpio "${tools[0]}" | cpio -id --quiet
	workload three
	usr/bin/operf ./three 20 0 0
	usr/bin/opannotate --assembly | grep hot_first
	workload heap
	usr/bin/operf --heap ./heap once
	usr/bin/opreport -l event:heap-live | grep '^41943040 .*leak_large'
}

@test "warnings are errors only where WERROR asks, as in CI" {
	compile() { MAKEFLAGS='' make -n -C "$ROOT" O="$PWD" "$PWD/obj/libutil/vec.o"; }
	[[ $(unset WERROR && compile) != *-Werror* ]]
	[[ $(WERROR=-Werror compile) == *-Werror* ]]
}

@test "a feature is found by trying it" {
	mkdir old
	echo 'void init_disassemble_info(void);' >old/dis-asm.h
	[[ $("$ROOT/scripts/features" gcc -Iold) != *HAVE_STYLED_DISASSEMBLY* ]]
	echo 'typedef int (*fprintf_styled_ftype)(void);' >>old/dis-asm.h
	[[ $("$ROOT/scripts/features" gcc -Iold) == *HAVE_STYLED_DISASSEMBLY* ]]
}

@test "the licence names every program that loads libopcodes, and libopscope uses only MIT files" {
	for program in "$BIN"/*; do
		readelf -d "$program" 2>/dev/null | grep -q libopcodes || continue
		grep -qw "${program##*/}" "$ROOT/debian/copyright"
		sed -n '/^## Licences/,$p' "$ROOT/docs/install.md" | grep -qw "${program##*/}"
	done
	cd "$ROOT"
	for file in $(gcc -MM -I. -Iinclude libopscope/opscope.c | grep -oE '[^ ]+\.[ch]\b') include/opscope.f90; do
		grep -q 'SPDX-License-Identifier: MIT' "$file"
	done
}
