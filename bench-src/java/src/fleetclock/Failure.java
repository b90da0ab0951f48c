package fleetclock;

/** A problem that is shown to the operator as a message, without a stack trace. */
final class Failure extends RuntimeException {
    private static final long serialVersionUID = 1;

    Failure(String message) {
        super(message);
    }
}
