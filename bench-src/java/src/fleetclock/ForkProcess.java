package fleetclock;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Starts one fork, and collects its records. */
final class ForkProcess extends Thread {
    // These often hold an agent or a debugger's port, meant for the application.
    private static final List<String> OPTION_VARIABLES =
        Arrays.asList("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS");
    private static final int LINES_SHOWN = 3;

    private final Process process;
    private final List<String> records = new ArrayList<>();
    private final Deque<String> otherLines = new ArrayDeque<>();
    private boolean complete;

    private ForkProcess(Process process) {
        this.process = process;
    }

    static List<String> records(List<String> command, long limitSeconds) throws IOException, InterruptedException {
        ProcessBuilder builder = new ProcessBuilder(command).redirectErrorStream(true);
        builder.environment().keySet().removeAll(OPTION_VARIABLES);
        ForkProcess fork = new ForkProcess(builder.start());
        fork.setDaemon(true);
        fork.start();
        fork.join(TimeUnit.SECONDS.toMillis(limitSeconds));
        boolean hung = fork.isAlive();
        if (hung || fork.complete) {
            // A fork that has reported has nothing left to save, and an orderly exit takes time.
            fork.process.destroyForcibly();
        }
        int status = fork.process.waitFor();
        if (hung) {
            throw new Failure("the measuring JVM did not finish in " + limitSeconds + " s, and was killed");
        }
        if (!fork.complete) {
            String ending = status > 128 ? "was killed by signal " + (status - 128) : "exited with status " + status;
            String said = fork.otherLines.isEmpty() ? "" : ": " + String.join(" ", fork.otherLines);
            throw new Failure("the measuring JVM " + ending + said);
        }
        return fork.records;
    }

    @Override
    public void run() {
        try (BufferedReader output =
                new BufferedReader(new InputStreamReader(process.getInputStream(), StandardCharsets.UTF_8))) {
            for (String line = output.readLine(); line != null; line = output.readLine()) {
                take(line);
                if (complete) {
                    return;
                }
            }
        } catch (IOException error) {
            otherLines.add(error.toString());
        }
    }

    private void take(String line) {
        int mark = line.indexOf(Records.MARK);
        if (mark >= 0) {
            String record = line.substring(mark + Records.MARK.length());
            complete = Records.END.equals(record);
            if (!complete) {
                records.add(record);
            }
        } else if (!line.trim().isEmpty()) {
            otherLines.add(line.trim());
            if (otherLines.size() > LINES_SHOWN) {
                otherLines.pop();
            }
        }
    }
}
