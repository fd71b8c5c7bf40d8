// Spends its time in places whose stacks are known. The arguments choose them.
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.file.Files;
import java.nio.file.Path;

public class Parts {
    static final ThreadMXBean CLOCK = ManagementFactory.getThreadMXBean();
    static long state = 1;

    // The command line forbids inlining this one.
    public static void leaf(int rounds) {
        for (int i = 0; i < rounds; i++) state = state * state / 7 + i; // the hot line
    }

    static void inlined(int rounds) {
        leaf(rounds); // the call of leaf
    }

    static void light() { inlined(1000); }

    static void heavy() { inlined(3000); }

    static void shares() {
        light();
        heavy();
    }

    static void repeat(Runnable part, long milliseconds) {
        long end = CLOCK.getCurrentThreadCpuTime() + milliseconds * 1_000_000;
        while (CLOCK.getCurrentThreadCpuTime() < end)
            for (int i = 0; i < 50; i++) part.run();
    }

    public static class First implements Runnable {
        public void run() { leaf(2000); }
    }

    public static class Second implements Runnable {
        public void run() { leaf(2000); }
    }

    // Its class is unloaded with it, and the next may take its place in memory.
    static class Loader extends ClassLoader {
        Runnable load(String name) throws Exception {
            byte[] code = Files.readAllBytes(Path.of(name + ".class"));
            return (Runnable) defineClass(name, code, 0, code.length).getConstructor().newInstance();
        }
    }

    static void withFirst() throws Exception { repeat(new Loader().load("Parts$First"), 100); }

    static void withSecond() throws Exception { repeat(new Loader().load("Parts$Second"), 100); }

    static void unload() throws Exception {
        for (int round = 0; round < 5; round++) {
            withFirst();
            System.gc();
            withSecond();
            System.gc();
        }
    }

    static void nap() throws Exception { Thread.sleep(500); }

    public static void main(String[] parts) throws Exception {
        for (String part : parts) {
            if (part.equals("shares")) repeat(Parts::shares, 700);
            if (part.equals("unload")) unload();
            if (part.equals("nap")) nap();
            if (part.equals("forever")) {
                repeat(Parts::shares, 300);
                System.out.println("ready");
                repeat(Parts::shares, 600_000);
            }
        }
    }
}
