#!/usr/bin/env bats
# Python, Go, Java and 32-bit programs through the module, in an x86 guest.
load helpers

setup_file() {
	local kernel=${KERNELS##* }
	mkdir -p "$BATS_FILE_TMPDIR/x86_64-$kernel"
	cd "$BATS_FILE_TMPDIR/x86_64-$kernel" || return
	go_setup
	go build -o go_stacks -ldflags='-s -w' "$WORKLOADS/go/stacks.go"
	javac -d . "$WORKLOADS/Parts.java"
	gcc -O1 -m32 -static -nostdlib -fno-pie -e begin -fno-omit-frame-pointer \
		-fno-asynchronous-unwind-tables "$WORKLOADS/narrow.c" -o narrow
	boot x86_64 "$kernel" runtimes.sh
}

@test "Python's frames are those of the sample's moment" {
	shows python python
}

@test "Go's system stack and huge frames stand under their goroutine" {
	shows go share 95 '^runtime.goexit.*;main.run;main.trace(Light|Heavy);.*systemstack' ';runtime.callers.func1'
	shows go share 99 '^runtime.goexit.*;main.run(;main.descend){4};main.leaf' ';main.leaf'
}

@test "a 32-bit program has its callers" {
	shows narrow_program share 99 '^begin;middle;leaf' ';leaf'
}

@test "Java's methods have their callers" {
	shows java share 95 ';JavaMain;.*Parts.main.*Parts.shares.*Parts.inlined.*Parts.leaf' Parts.leaf
}

@test "where Yama forbids the read, the setting is named; a program that operf starts is read" {
	judge yama grep 'Python has no frames of its own: kernel.yama.ptrace_scope is 1' notes
	shows yama share 60 ';heavy' ';(light|heavy)'
}

@test "no kernel memory is leaked" {
	leaked_nothing
}

@test "following runtimes leaves no kernel warning" {
	guests_ended_cleanly
}
