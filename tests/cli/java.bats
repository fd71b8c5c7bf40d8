#!/usr/bin/env bats
# HotSpot's frames, with no flag or agent.
load helpers
load operf
load reports

# It only keeps the truth known.
OWN_LEAF=(-XX:CompileCommand=quiet '-XX:CompileCommand=dontinline,Parts::leaf')
FROM_MAIN='^[^[].*;JavaMain;.*Parts.main\(java.lang.String\[\]\);'
LEAF='void Parts.leaf\(int\)'

setup_file() {
	command -v javac >/dev/null || return 0
	javac --release 11 -d "$BATS_FILE_TMPDIR/classes" "$WORKLOADS/Parts.java"
}

setup() {
	need java javac
	operf_setup
	cp "$BATS_FILE_TMPDIR"/classes/* .
}

teardown() {
	operf_teardown
}

place_of() {
	echo "Parts.java:$(grep -n "$1" "$WORKLOADS/Parts.java" | cut -d: -f1)"
}

# through METHOD: the samples that have every frame from main to leaf by way of it.
through() {
	stacks "$FROM_MAIN.*Parts.shares\(\);void Parts.$1\(\);void Parts.inlined\(int\);$LEAF\$"
}

shares_are_right() {
	local light heavy
	light=$(through light) heavy=$(through heavy)
	near_share "$heavy" $((light + heavy)) 75
	mostly $((light + heavy)) "$(stacks "Parts.(light|heavy).*;$LEAF\$")" 95
}

none_is_mistaken() {
	[ "$(stacks 'withFirst.*Second.run|withSecond.*First.run')" = 0 ]
}

# works JAVA
works() {
	record -g "$1" "${OWN_LEAF[@]}" Parts shares unload
	keep_stacks
	shares_are_right
	# Code that is unloaded before it is read cuts a stack, and a busy machine makes that common.
	mostly "$(stacks "$FROM_MAIN.*;$LEAF\$")" "$(stacks "$LEAF\$")" 55
	# A method is one row, whether interpreted or compiled, and however often it was loaded.
	[ "$(opreport --format=csv --by=symbol | grep -c 'Parts.leaf(')" = 1 ]
	mostly "$(samples line "$(place_of 'the hot line')")" "$(stacks "$LEAF\$")" 80
	mostly "$(stacks 'withFirst.*First.run')" "$(stacks 'withFirst.*repeat')" 90
	mostly "$(stacks 'withSecond.*Second.run')" "$(stacks 'withSecond.*repeat')" 90
	none_is_mistaken
}

works_in_version() {
	runtime "java$1"
	works "$RUNTIME/bin/java"
}

@test "Debian's JVM has compiled and inlined methods and their lines, as classes come and go" {
	works java
}

@test "so has Java 11" { works_in_version 11; }
@test "so has Java 21" { works_in_version 21; }
@test "so has Java 25" { works_in_version 25; }

@test "a virtual thread that is being resumed has no frames of another" {
	runtime java25
	cat >Turns.java <<-'END'
		public class Turns {
			static final long END = System.currentTimeMillis() + 2000;
			static void nest(int depth, Runnable leaf) { if (depth == 0) leaf.run(); else nest(depth - 1, leaf); }
			static void leafA() { Thread.yield(); }
			static void leafB() { Thread.yield(); }
			static void topA() { while (System.currentTimeMillis() < END) nest(5, Turns::leafA); }
			static void topB() { while (System.currentTimeMillis() < END) nest(9, Turns::leafB); }
			public static void main(String[] args) throws Exception {
				Thread a = Thread.startVirtualThread(Turns::topA), b = Thread.startVirtualThread(Turns::topB);
				a.join();
				b.join();
			}
		}
	END
	record -g "$RUNTIME/bin/java" -Djdk.virtualThreadScheduler.parallelism=1 \
		-XX:CompileCommand=quiet '-XX:CompileCommand=dontinline,Turns::leaf*' Turns.java
	keep_stacks
	(($(stacks 'thaw') > 0))
	is "$(stacks 'topA.*leafB|topB.*leafA')" 0
}

@test "a class that came and went while the collector was held up lends its name to no other" {
	start_operf -g java "${OWN_LEAF[@]}" Parts unload unload
	for pause in 0.11 0.15 0.21 0.25 0.31; do
		sleep 0.1
		kill -STOP "$OPERF"
		sleep $pause
		kill -CONT "$OPERF"
	done
	wait "$OPERF"
	keep_stacks
	between "$(stacks 'withFirst.*First.run|withSecond.*Second.run')" 100 10000
	none_is_mistaken
}

@test "interpreted methods have their names, and callers the lines of their calls" {
	record -g java -Xint Parts shares
	keep_stacks
	shares_are_right
	line=$(place_of 'the call of leaf')
	opexport --to=callgrind | grep -E "^${line#*:} [0-9]{3,}"
}

@test "javac's stacks are whole" {
	operf -g -e cpu-clock:1000000 javac -d out "$WORKLOADS"/*.java
	keep_stacks
	nearly_all_whole
	mostly "$(stacks 'com.sun.tools.javac.Main.main')" "$(stacks JavaMain)" 50
	between "$(stacks ';anon ')" 0 $(($(total) / 100))
}

@test "a JVM that is already running has them" {
	start java "${OWN_LEAF[@]}" Parts forever >said
	pid=$!
	await grep -q ready said
	start_operf -g --pid=$pid
	await has_samples 1500
	stop_operf
	keep_stacks
	shares_are_right
}

@test "an ordinary user's JVM has them" {
	as_user operf -e "$CLOCK" -g java -XX:-UsePerfData "${OWN_LEAF[@]}" Parts shares
	keep_stacks
	shares_are_right
}

@test "compiled methods are named without stacks too" {
	record java "${OWN_LEAF[@]}" Parts shares
	took "$(samples symbol 'void Parts.leaf(int)')" 700
}

@test "a sleep has its class and its Java frames" {
	operf --off-cpu java Parts nap
	about "$(value 'map(.seconds) | add' --waits --focus='*Parts.nap*' --where wait=sleep)" 0.5 10
}

@test "a sleep holds work up, and a join does not" {
	cat >Joins.java <<-'END'
		public class Joins {
			static void work(long ms) { for (long end = System.nanoTime() + ms * 1000000; System.nanoTime() < end;); }
			static void nap() throws Exception { Thread.sleep(700); }
			static void phase() throws Exception {
				work(200);
				Thread other = new Thread(() -> work(700));
				other.start();
				other.join();
			}
			public static void main(String[] args) throws Exception { work(200); phase(); nap(); }
		}
	END
	javac -g -d . Joins.java
	operf --off-cpu java Joins
	is "$(opadvise --format=json | jq -r '.findings[] | select(.rule == "wait-site").symbol')" 'void Joins.nap()'
}

@test "direct buffers that are kept are a leak, and the JVM's own heap is not" {
	cat >Keeper.java <<-'END'
		public class Keeper {
		    static Object[] kept = new Object[40];
		    public static void main(String[] arguments) {
		        for (int i = 0; i < kept.length; i++) kept[i] = java.nio.ByteBuffer.allocateDirect(1 << 20);
		    }
		}
	END
	javac -g -d . Keeper.java
	operf --heap java -Xms64m -cp . Keeper
	is "$(opadvise --format=json | jq -r '.findings[] | select(.rule == "leak") | "\(.line) \(.bytes)"')" \
		"4 $((40 << 20))"
}

@test "many threads at one lock are one finding, though each parks on its own futex" {
	cat >Crowd.java <<-'END'
		public class Crowd {
		    static java.util.concurrent.locks.Lock lock = new java.util.concurrent.locks.ReentrantLock();
		    static void work() { for (long end = System.nanoTime() + 6000000; System.nanoTime() < end;); }
		    static synchronized void inMonitor() { work(); }
		    static void inLock() { lock.lock(); work(); lock.unlock(); }
		    public static void main(String[] arguments) {
		        for (int i = 0; i < 24; i++)
		            new Thread(() -> { for (int turn = 0; turn < 10; turn++) if (arguments.length > 0) inLock(); else inMonitor(); }).start();
		    }
		}
	END
	javac -g -d . Crowd.java
	for argument in '' lock; do
		record --off-cpu java -cp . Crowd ${argument:+"$argument"}
		opadvise --format=json | jq -e '[.findings[] | select(.rule == "contended-lock")][0] |
			.percent > 60 and (.symbol | test("Crowd"))'
	done
}

@test "a class that is loaded again has its new lines, and a name keeps any character" {
	for k in 1 2 3 4; do
		mkdir "v$k"
		{
			yes '' | head -n $((10 * k - 1))
			echo 'public class P implements Runnable { static volatile long z; public void run() { \uD835\uDCB3(); }' \
				'void \uD835\uDCB3() { long s = 1; for (int i = 0; i < 20000; i++) s = s * 31 + (s >>> 7); z = s; } }'
		} >"v$k/P.java"
		javac "v$k/P.java"
	done
	cat >Reload.java <<-'END'
		import java.lang.management.*;
		import java.nio.file.*;
		public class Reload extends ClassLoader {
			static void runOne(int k) throws Exception {
				byte[] bytes = Files.readAllBytes(Path.of("v" + k, "P.class"));
				Runnable p = (Runnable)new Reload().defineClass(null, bytes, 0, bytes.length).getConstructor().newInstance();
				ThreadMXBean clock = ManagementFactory.getThreadMXBean();
				for (long end = clock.getCurrentThreadCpuTime() + 600000000; clock.getCurrentThreadCpuTime() < end;) p.run();
			}
			public static void main(String[] words) throws Exception { for (int k = 1; k <= 4; k++) { runOne(k); System.gc(); } }
		}
	END
	javac Reload.java
	operf -g java Reload
	for line in 10 20 30 40; do
		between "$(samples line "P.java:$line")" 150 900
	done
	(($(samples symbol 'void P.𝒳()') > 600))
}
