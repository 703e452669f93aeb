import clojure.lang.Agent;
import clojure.lang.RT;
import java.io.IOException;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.util.List;
import java.util.Timer;
import java.util.TimerTask;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import sun.misc.Signal;

/**
 * clojure.main, but the idle threads of futures, agents and pmap end soon after the script does.
 * They would otherwise hold the process for a minute or for ever, and so run it out of time.
 *
 * <p>What the script has printed survives an error or a time limit: *out* is flushed by line, or
 * with CEE_LINE_BUFFERED=0 now and then, at the exit, and when SIGXCPU announces the limit.
 */
public class Launch {
    static final long FLUSH_EVERY_MS = 100;

    /** println flushes by itself, but print and printf do not. */
    static class LineWriter extends OutputStreamWriter {
        LineWriter() {
            super(System.out);
        }

        @Override
        public void write(String text, int offset, int length) throws IOException {
            super.write(text, offset, length);
            if (text.indexOf('\n', offset, offset + length) >= 0) {
                flush();
            }
        }

        @Override
        public void write(char[] text, int offset, int length) throws IOException {
            write(new String(text, offset, length));
        }

        @Override
        public void write(int character) throws IOException {
            write(String.valueOf((char) character));
        }
    }

    static void flush(Writer out) {
        try {
            out.flush();
        } catch (IOException closed) {
            // The script has closed *out*, which flushed it.
        }
    }

    static void flushAtEnd(Writer out) {
        // After an uncaught exception, clojure.main exits without a flush.
        Runtime.getRuntime().addShutdownHook(new Thread(() -> flush(out)));
        Signal.handle(new Signal("XCPU"), signal -> {
            flush(out);
            // Java cannot die of a signal, so it exits as a shell would report one.
            Runtime.getRuntime().halt(128 + signal.getNumber());
        });
        // That handler needs a new thread, which on a busy host may not start before the kill.
        new Timer(true).schedule(new TimerTask() {
            @Override
            public void run() {
                flush(out);
            }
        }, FLUSH_EVERY_MS, FLUSH_EVERY_MS);
    }

    public static void main(String[] args) {
        if ("0".equals(System.getenv("CEE_LINE_BUFFERED"))) {
            flushAtEnd((Writer) RT.OUT.deref());
        } else {
            RT.OUT.bindRoot(new LineWriter());
        }
        clojure.main.main(args);
        for (ExecutorService service : List.of(Agent.soloExecutor, Agent.pooledExecutor)) {
            if (service instanceof ThreadPoolExecutor pool) {
                pool.setKeepAliveTime(10, TimeUnit.MILLISECONDS);
                pool.allowCoreThreadTimeOut(true);
            }
        }
    }
}
