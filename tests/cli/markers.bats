#!/usr/bin/env bats
# Pauses and regions beside a profiler that comes late, shares the program, or falls behind.
load helpers
load operf
load reports

setup_file() {
	cd "$BATS_FILE_TMPDIR" && workload marking -I "$ROOT/include" "$ROOT/build/lib/libopscope.a"
}

setup() {
	operf_setup
	cp "$BATS_FILE_TMPDIR/marking" .
}

teardown() { operf_teardown; }

@test "a call that is under way when operf attaches opens no region" {
	start ./marking hold
	await test -e ready
	operf --pid=$! --duration=0.3
	(($(samples process marking) > 20 && $(samples region ghost) == 0))
}

@test "a second recording has the pauses and regions from its start" {
	start operf -d first ./marking steps
	await test -e ready
	pid=$(pgrep -P $! marking)
	STARTED+=("$pid")
	operf --pid="$pid" --duration=0.5
	between "$(samples symbol while_paused)" 0 10
	mostly "$(samples region late)" "$(samples symbol in_step)" 80
}

@test "a trace has no region that ended within --delay" {
	operf --trace --delay=2 ./marking warm
	is "$(value 'map(.region) | unique | join(",")' --longest=regions)" late
}

@test "a loss that may hold a pause or a resume is noted" {
	# In a shell of its own, so that bats does not take the stop for an end.
	run -0 sh -c 'operf ./marking flood; exit $?'
	[[ $output == *'opscope_resume() may be among the lost'* ]]
}

@test "a limit on the size of files does not kill a program that makes many calls" {
	(ulimit -f 1000 && OPSCOPE_MARKERS=1 ./marking warm)
}

@test "a plug-in that is loaded many times leaves one ring" {
	echo 'void opscope_region_end(void); void mark(void) { for (int i = 0; i < 100; i++) opscope_region_end(); }' |
		gcc -shared -fPIC -x c - -o plugin.so -L "$ROOT/build/lib" -lopscope -Wl,-rpath,"$ROOT/build/lib"
	gcc -x c - -o host -ldl <<-'END'
		#include <dlfcn.h>
		#include <unistd.h>
		int main(void) {
			int before = dup(0);
			for (int i = 0; i < 20; i++) {
				void *plugin = dlopen("./plugin.so", RTLD_NOW);
				((void (*)(void))dlsym(plugin, "mark"))();
				dlclose(plugin);
			}
			return dup(0) > before + 5;
		}
	END
	OPSCOPE_MARKERS=1 ./host
}
