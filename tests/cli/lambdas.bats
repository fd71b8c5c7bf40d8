#!/usr/bin/env bats
# Comparing two builds, of which one has a new lambda ahead of the busy ones.
# shellcheck disable=SC2030,SC2031 # each test has its own $output
load helpers
load operf
load reports

BOTH=('{' session:before '}' '{' session:after '}')
NOTE='paired by their order and size'

setup() { operf_setup; }
teardown() { operf_teardown; }

# save SESSION COMPILER_AND_FLAGS...: -DNEW adds the lambda.
save() {
	cat >app.cc <<-'EOF'
		#include <cstdlib>
		#include <functional>
		#define SPIN for (long i = 0; i < 300000000; i++) sink = sink + i
		volatile long sink;
		__attribute__((noinline)) void call(std::function<void()> f) { f(); sink = 0; }
		int main() {
		#ifdef NEW
			call([] { NEW; sink = 1; });
		#endif
			if (!getenv("SKIP_FIRST"))
				call([] { SPIN; sink = 2; });
			if (!getenv("SKIP_SECOND"))
				call([] { SPIN; sink = 3; });
		}
	EOF
	"${@:2}" app.cc -o app
	record -g --save="$1" ./app
}

# one_sided OPTION...: how many busy rows one of the runs lacks.
one_sided() {
	value 'map([.samples, .baseline_samples] | select(min == 0 and max > 50)) | length' \
		"$@" "${BOTH[@]}"
}

still_match() {
	save before "$@"
	save after "$@" -DNEW
	opreport --by=symbol "${BOTH[@]}" 2>&1 | grep "$NOTE"
	is "$(one_sided --by=symbol)" 0
}

@test "g++'s lambdas, and the templates that they are inlined into" {
	still_match g++ -O2 -g
	is "$(one_sided --total --no-inline)" 0
	is "$(one_sided --tree=top-down --no-inline)" 0
}

@test "g++'s lambdas as functions of their own" {
	still_match g++ -O0
}

@test "clang's lambdas" {
	need clang++
	still_match clang++ -O2 -g
}

@test "Go's closures" {
	go_setup
	cat >app.go <<-'EOF'
		package main
		var sink int
		//go:noinline
		func call(f func()) { f() }
		func main() {
			// call(func() { sink = 1 })
			call(func() { call(func() { for i := 0; i < 300000000; i++ { sink += i } }) })
		}
	EOF
	go build -o app app.go
	record -g --save=before ./app
	sed -i 's|// call|call|' app.go
	go build -o app app.go
	record -g --save=after ./app
	opreport --by=symbol "${BOTH[@]}" 2>&1 | grep -F 'main.main.func*.*'
	is "$(one_sided --by=symbol)" 0
	is "$(one_sided --total --no-inline)" 0
}

@test "Fortran's contained procedures" {
	need gfortran
	cat >app.f90 <<-'EOF'
		program app
		  call hot()
		  !call other()
		contains
		  subroutine hot()
		    integer, volatile :: i, sink
		    do i = 1, 200000000
		      sink = i
		    end do
		  end subroutine
		  !subroutine other()
		  !end subroutine
		end program
	EOF
	gfortran app.f90 -o app
	nm app | grep ' hot\.' >names
	record -g --save=before ./app
	sed -i 's/!//; s/call other()//; s/call hot()/call other(); &; call other()/' app.f90
	gfortran app.f90 -o app
	nm app | grep ' hot\.' >>names
	record -g --save=after ./app
	is "$(cut -d' ' -f3 names | sort -u | wc -l)" 2
	is "$(one_sided --by=symbol)" 0
}

@test "OCaml's functions, but not those of C whose names end in a number" {
	local prefix expected=0
	for prefix in camlWork__fib caml_stage; do
		rm -rf oprofile_data
		echo "void NAME(void) { for (volatile long i = 0; i < 200000000; i++); } int main() { NAME(); }" >app.c
		gcc -DNAME=${prefix}_468 app.c -o app
		record --save=before ./app
		gcc -DNAME=${prefix}_471 -falign-functions=64 -O1 app.c -o app
		record --save=after ./app
		is "$(one_sided --by=symbol)" $expected
		expected=2
	done
}

@test "work that moves to another lambda is not taken for a new number" {
	SKIP_FIRST=1 save before g++ -O2
	SKIP_SECOND=1 save after g++ -O2 -falign-functions=512
	run -0 opreport --by=symbol "${BOTH[@]}"
	[[ $output != *"$NOTE"* && $output != *'a number may not'* ]]
	is "$(one_sided --by=symbol)" 2
}

@test "a new lambda that is busy still fails the gate, under its own number" {
	save before g++ -O2
	save after g++ -O2 '-DNEW=for (int turn = 0; turn < 8; turn++) SPIN'
	run -2 opreport --by=symbol --fail-on-regression=5 "${BOTH[@]}"
	[[ $(value 'map(select(.baseline_samples == 0))[0].symbol' --by=symbol "${BOTH[@]}") == *'#1}'* ]]
}

@test "a new lambda of its neighbours' size gets a warning, and no guess" {
	save before g++ -O2
	save after g++ -O2 -DNEW=SPIN
	run -0 opreport --by=symbol "${BOTH[@]}"
	[[ $output == *'a number may not stand for the same code'* && $output != *"$NOTE"* ]]
}

@test "a lambda that has gone does not hide the growth of another" {
	cat >app.cc <<-'EOF'
		#include <functional>
		#define SPIN(turns) for (long i = 0; i < (turns) * 100000000L; i++) sink = sink + i
		volatile long sink;
		__attribute__((noinline)) void call(std::function<void()> f) { f(); sink = 0; }
		int main() {
			call([] { SPIN(FIRST); });
		#if FIRST == 1
			call([] { SPIN(12); });
		#endif
		}
	EOF
	g++ -O2 -DFIRST=1 app.cc -o app
	record --save=before ./app
	g++ -O2 -DFIRST=6 app.cc -o app
	record --save=after ./app
	run -2 opreport --by=symbol --fail-on-regression=5 "${BOTH[@]}"
	[[ $output == *'regression: '*'#1}>::_M_invoke'* ]]
}
