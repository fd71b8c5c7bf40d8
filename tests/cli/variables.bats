#!/usr/bin/env bats
# Variables that share a name, in the keys of data and of waits.
load helpers
load operf
load reports

setup() { operf_setup; }
teardown() { operf_teardown; }

# toucher FILE FUNCTION PAGES [LINKAGE]: a source whose function touches each page of its `table`.
toucher() {
	mkdir -p "$(dirname "$1")"
	cat >"$1" <<-END
		#include <string.h>
		${4-static} char table[$3 * $(getconf PAGESIZE)] __attribute__((aligned(65536)));
		void $2(void) { memset(table, 1, sizeof(table)); }
	END
}

calls_three() {
	echo 'void one(void), two(void), three(void); int main(void) { one(); two(); three(); }' >main.c
}

record_pages() {
	operf -e page-faults:1 --data-address "$@"
}

@test "static variables of one name go by their files, in C and C++" {
	toucher small.c one 30
	toucher large.c two 70
	toucher shared.c three 50 ''
	calls_three
	for compiler in gcc g++; do
		$compiler main.c small.c large.c shared.c -o tables
		record_pages ./tables
		is "$(samples data 'table (small.c)')" 30
		is "$(samples data 'table (large.c)')" 70
		is "$(samples data table)" 50
	done
	is "$(samples variable 'table+0x10000 (large.c)')" 1
	is "$(value 'map(.samples) | add' --by=symbol --where 'data=table (small.c)')" 30
	is "$(value 'map(.samples) | add' --by=symbol --where data=table)" 150
	is "$(value 'map(.samples) | add' --by=symbol --where variable=table+0x10000)" 3
}

@test "variables of one name go by address if their files have one name too" {
	toucher a/util.c one 30
	toucher b/util.c two 70
	toucher other.c three 50
	calls_three
	gcc main.c a/util.c b/util.c other.c -o tables
	record_pages ./tables
	address=$(nm -S tables | awk -v size="$(printf %016x $((30 * $(getconf PAGESIZE))))" '$2 == size "" { print $1 }')
	is "$(samples data "table ($(printf 0x%x "0x$address"))")" 30
	is "$(samples data 'table (other.c)')" 50
}

@test "variables of one name go by their binaries, and a comparison sums them" {
	toucher one.c one 30
	toucher two.c two 70
	echo 'void three(void) {}' >three.c
	calls_three
	gcc -shared -fPIC one.c -o libone.so
	gcc main.c two.c three.c "$PWD/libone.so" -o tables
	record_pages --save=before ./tables
	record_pages ./tables
	is "$(samples data 'table (libone.so)')" 30
	is "$(samples data 'table (tables)')" 70
	is "$(value '.[] | select(.data == "table") | "\(.baseline_samples) \(.samples)"' \
		--by=data '{' session:before '}' '{' session:current '}')" '100 100'
}

@test "static locks of one name have a row each" {
	for part in short=200000 long=600000; do
		cat >"${part%=*}.c" <<-END
			#include <pthread.h>
			#include <unistd.h>
			static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
			static void *take(void *unused) { pthread_mutex_lock(&lock); return unused; }
			void hold_${part%=*}(void) {
				pthread_t thread;
				pthread_mutex_lock(&lock);
				pthread_create(&thread, NULL, take, NULL);
				usleep(${part#*=});
				pthread_mutex_unlock(&lock);
				pthread_join(thread, NULL);
			}
		END
	done
	echo 'void hold_short(void), hold_long(void); int main(void) { hold_short(); hold_long(); }' >main.c
	gcc -pthread main.c short.c long.c -o locks
	operf --off-cpu ./locks
	about "$(value '.[] | select(.object == "lock (short.c)") | .seconds' --waits)" 0.2 30
	about "$(value '.[] | select(.object == "lock (long.c)") | .seconds' --waits)" 0.6 30
	is "$(value length --waits --where object=lock)" 2
}
