import java.io.IOException;
import java.lang.classfile.Attributes;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassModel;
import java.lang.classfile.MethodModel;
import java.lang.reflect.AccessFlag;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * Usage: FindMain ENTRY
 *
 * <p>Writes the name of the class to run to .build/main-class. A main method in the file ENTRY,
 * which may be empty, is preferred, and then one in a class named Main.
 */
public class FindMain {
    static boolean hasMain(ClassModel type) {
        for (MethodModel method : type.methods()) {
            if (method.methodName().equalsString("main") && method.flags().has(AccessFlag.STATIC)
                    && method.methodType().equalsString("([Ljava/lang/String;)V")) {
                return true;
            }
        }
        return false;
    }

    static boolean comesFrom(ClassModel type, String entry) {
        var source = type.findAttribute(Attributes.sourceFile());
        return source.isPresent()
                && ("/" + entry).endsWith("/" + source.get().sourceFile().stringValue());
    }

    static Set<String> candidates(String entry) throws IOException {
        Set<String> best = new TreeSet<>();
        int bestRank = 0;
        try (Stream<Path> paths = Files.walk(Path.of(".build/classes"))) {
            for (Path path : paths.toList()) {
                if (!path.toString().endsWith(".class") || !Files.isRegularFile(path)) {
                    continue;
                }
                ClassModel type = ClassFile.of().parse(path);
                int rank = (comesFrom(type, entry) ? 2 : 0) + (path.endsWith("Main.class") ? 1 : 0);
                if (rank < bestRank || !hasMain(type)) {
                    continue;
                }
                if (rank > bestRank) {
                    best.clear();
                }
                bestRank = rank;
                best.add(type.thisClass().asInternalName().replace('/', '.'));
            }
        }
        return best;
    }

    public static void main(String[] args) throws IOException {
        Set<String> names = candidates(args[0]);
        if (names.size() != 1) {
            System.err.println(names.isEmpty() ? "error: the program has no main function"
                    : "error: several classes have a main function: " + String.join(", ", names)
                            + "; keep only one in the main file, and give its path as entry");
            System.exit(1);
        }
        Files.writeString(Path.of(".build/main-class"), names.iterator().next() + "\n");
    }
}
