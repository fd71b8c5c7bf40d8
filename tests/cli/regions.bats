#!/usr/bin/env bats
# libopscope, as installed, from C, C++ and Fortran.
load helpers

setup_file() {
	local prefix=$BATS_FILE_TMPDIR/prefix
	MAKEFLAGS='' make -s -C "$ROOT" PREFIX="$prefix" install-libopscope
	export PKG_CONFIG_PATH=$prefix/lib/pkgconfig LD_LIBRARY_PATH=$prefix/lib
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	read -ra flags < <(pkg-config --cflags --libs opscope)
}

# share REGION PERCENT
share() {
	near_share "$(samples region "$1")" "$(samples event cpu-clock)" "$2"
}

@test "C: a pause drops samples, and regions nest and belong to their thread" {
	workload regions "${flags[@]}"
	operf -e cpu-clock:500000 ./regions
	(($(samples symbol while_paused) == 0))
	near_share "$(samples symbol before_any_call)" "$(samples event cpu-clock)" 11.1
	share outer 22.2
	share inner 33.3
	share 'a/b, "c"' 22.2
}

@test "C++, linked statically: --start-paused waits for the first resume" {
	need g++
	g++ -O2 -g -pthread -static -x c++ "$WORKLOADS/regions.c" -o regions "${flags[@]}"
	operf --start-paused -e cpu-clock:500000 ./regions
	opreport -l >report
	run -1 grep 'before_any_call\|while_paused' report
	share inner 37.5
}

@test "Fortran: names lose their padding" {
	need gfortran
	gfortran -O2 -g "$(pkg-config --variable=fortran_module opscope)" "$WORKLOADS/regions.f90" \
		-o regions "${flags[@]}"
	operf -e cpu-clock:500000 ./regions
	(($(samples region paused) == 0))
	share assemble 25
	share solve 75
}

@test "with no profiler the calls make no system call" {
	need strace
	gcc -xc - -o calls "${flags[@]}" <<-'EOF'
		#include <opscope.h>
		#include <string.h>
		int main(void) {
			static char name[5000];
			opscope_region_begin(memset(name, 'x', sizeof(name) - 1));
			opscope_region_begin(0);
			opscope_pause();
		}
	EOF
	strace -o log -e memfd_create ./calls
	run -1 grep memfd_create log
	OPSCOPE_MARKERS=1 strace -s 300 -o log -e memfd_create ./calls
	grep -E '"opscope:begin:x{200}", MFD_CLOEXEC\) = [0-9]' log
	grep -F '"opscope:begin:(unnamed)"' log
	grep -F '"opscope:pause"' log
}
