package fleetclock;

import java.io.File;

/** clock_gettime through JNI. The library is native/clocks.c, and lies beside the jar. */
final class Jni {
    private Jni() { }

    static native long empty();

    /** Returns -1 if the kernel lacks the clock. */
    static native long nanos(int clockId);

    static File library() {
        String architecture = System.getProperty("os.arch").replace("amd64", "x86_64");
        File folder = new File(System.getProperty("java.class.path")).getAbsoluteFile().getParentFile();
        return new File(folder, "libfleetclock-jni-" + architecture + ".so");
    }

    static void load() {
        try {
            System.load(library().getPath());
        } catch (UnsatisfiedLinkError error) {
            throw new Failure("cannot load the library: " + error.getMessage());
        }
    }
}
