package fleetclock;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Array;
import java.util.Optional;

/**
 * libc's clock_gettime through the foreign function API. The handles are made by reflection, so that the jar builds
 * for Java 8; once they are constants, the compiler treats them like any others.
 */
final class Ffm {
    static final int FIRST_RELEASE = 22;
    // Longer than its two fields, so that two threads' buffers never share a cache line.
    private static final ThreadLocal<long[]> TIMESPEC = ThreadLocal.withInitial(() -> new long[18]);
    private static final MethodHandle ABS;
    private static final MethodHandle CLOCK_GETTIME;

    static {
        try {
            Class<?> segment = type("MemorySegment");
            MethodHandle ofArray = MethodHandles.publicLookup()
                .findStatic(segment, "ofArray", MethodType.methodType(segment, long[].class));
            ABS = downcall("abs", layout("JAVA_INT"));
            CLOCK_GETTIME = MethodHandles.filterArguments(
                downcall("clock_gettime", layout("JAVA_INT"), layout("ADDRESS")), 1, ofArray);
        } catch (ReflectiveOperationException error) {
            throw new IllegalStateException(error);
        }
    }

    private Ffm() { }

    /** libc has no empty function, and abs is as near as makes no difference. */
    static long empty() {
        try {
            return (int) ABS.invokeExact(0);
        } catch (Throwable error) {
            throw new IllegalStateException(error);
        }
    }

    /** Returns -1 if the kernel lacks the clock. */
    static long nanos(int clockId) {
        long[] timespec = TIMESPEC.get();
        try {
            int status = (int) CLOCK_GETTIME.invokeExact(clockId, timespec);
            return status == 0 ? timespec[0] * Nanos.SECOND + timespec[1] : -1;
        } catch (Throwable error) {
            throw new IllegalStateException(error);
        }
    }

    /** A function that returns int. It is linked as critical: no change of thread state, and heap arrays allowed. */
    private static MethodHandle downcall(String name, Object... parameters) throws ReflectiveOperationException {
        Object linker = type("Linker").getMethod("nativeLinker").invoke(null);
        Object libc = type("Linker").getMethod("defaultLookup").invoke(linker);
        Object address = ((Optional<?>) type("SymbolLookup").getMethod("find", String.class).invoke(libc, name)).get();
        Object layouts = arrayOf("MemoryLayout", parameters);
        Object signature = type("FunctionDescriptor").getMethod("of", type("MemoryLayout"), layouts.getClass())
            .invoke(null, layout("JAVA_INT"), layouts);
        Object critical = type("Linker$Option").getMethod("critical", boolean.class).invoke(null, true);
        Object options = arrayOf("Linker$Option", critical);
        return (MethodHandle) type("Linker")
            .getMethod("downcallHandle", type("MemorySegment"), type("FunctionDescriptor"), options.getClass())
            .invoke(linker, address, signature, options);
    }

    private static Object arrayOf(String typeName, Object... items) throws ClassNotFoundException {
        Object array = Array.newInstance(type(typeName), items.length);
        System.arraycopy(items, 0, array, 0, items.length);
        return array;
    }

    private static Object layout(String name) throws ReflectiveOperationException {
        return type("ValueLayout").getField(name).get(null);
    }

    private static Class<?> type(String name) throws ClassNotFoundException {
        return Class.forName("java.lang.foreign." + name);
    }
}
