import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * Usage: ServeMain CLASS [ARGUMENT]...
 *
 * <p>For each byte on stdin, calls a compiler's main method with these arguments and those in
 * $TMPDIR/arguments, and then writes a line to descriptor 3. A compiler that fails ends the process.
 */
public class ServeMain {
    public static void main(String[] args) throws Throwable {
        Method main = Class.forName(args[0]).getMethod("main", String[].class);
        Path request = Path.of(System.getenv("TMPDIR"), "arguments");
        while (System.in.read() >= 0) {
            List<String> all = new ArrayList<>(List.of(args).subList(1, args.length));
            all.addAll(List.of(Files.readString(request).split("\0")));
            try {
                main.invoke(null, (Object) all.toArray(new String[0]));
            } catch (InvocationTargetException crash) {
                throw crash.getCause();
            }
            Files.writeString(Path.of("/dev/fd/3"), "\n");
        }
    }
}
