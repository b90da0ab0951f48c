package fleetclock;

import java.io.IOException;

/** Ends a fork when its parent closes the pipe to it or dies, and when any of its threads fails. */
final class Lifeline extends Thread implements Thread.UncaughtExceptionHandler {
    private Lifeline() { }

    static void hold() {
        Lifeline lifeline = new Lifeline();
        Thread.setDefaultUncaughtExceptionHandler(lifeline);
        lifeline.start();
    }

    @Override
    public void run() {
        try {
            System.in.read();
        } catch (IOException error) {
            uncaughtException(this, error);
        }
        Runtime.getRuntime().halt(0);
    }

    @Override
    public void uncaughtException(Thread thread, Throwable error) {
        System.err.println(error instanceof Failure ? error.getMessage() : error);
        Runtime.getRuntime().halt(1);
    }
}
