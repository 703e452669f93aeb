import com.sun.source.util.JavacTask;
import com.sun.source.util.TaskEvent;
import com.sun.source.util.TaskListener;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import javax.lang.model.element.ExecutableElement;
import javax.lang.model.element.Modifier;
import javax.lang.model.element.TypeElement;
import javax.lang.model.util.ElementFilter;
import javax.lang.model.util.Elements;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.ToolProvider;

/**
 * Usage: Compile [ENTRY.java] [-JAVAC-OPTION]...
 *
 * <p>javac for a program whose author did not choose its file's name. Compiles every source under
 * this folder into .build/classes, and writes the class to run to .build/main-class. Without an
 * entry file, exactly one class must have a main method.
 */
public class Compile {
    /** A file in which a public class may have any name. */
    static class Source extends SimpleJavaFileObject {
        final Path path;

        Source(Path path) {
            super(path.toUri(), Kind.SOURCE);
            this.path = path;
        }

        @Override
        public String getName() {
            return path.toString();
        }

        @Override
        public boolean isNameCompatible(String name, Kind kind) {
            return name.endsWith("-info") ? super.isNameCompatible(name, kind) : true;
        }

        @Override
        public CharSequence getCharContent(boolean ignoreErrors) throws IOException {
            return new String(Files.readAllBytes(path), StandardCharsets.UTF_8);
        }
    }

    /** Prefers a main method in the entry file, and then one in a public class. */
    static class MainFinder implements TaskListener {
        final Elements elements;
        final String entry;
        final Set<String> all = new TreeSet<>();
        String best;
        int bestRank = -1;

        MainFinder(Elements elements, String entry) {
            this.elements = elements;
            this.entry = entry;
        }

        @Override
        public void finished(TaskEvent event) {
            if (event.getKind() == TaskEvent.Kind.ANALYZE && event.getTypeElement() != null) {
                consider(event.getTypeElement(), event.getSourceFile().getName().equals(entry));
            }
        }

        void consider(TypeElement type, boolean inEntry) {
            int rank = (inEntry ? 4 : 0)
                    + (type.getNestingKind().isNested() ? 0 : 2)
                    + (type.getModifiers().contains(Modifier.PUBLIC) ? 1 : 0);
            for (ExecutableElement method : ElementFilter.methodsIn(type.getEnclosedElements())) {
                if (!isMain(method)) {
                    continue;
                }
                String name = elements.getBinaryName(type).toString();
                all.add(name);
                if (rank > bestRank) {
                    best = name;
                    bestRank = rank;
                }
            }
            for (TypeElement nested : ElementFilter.typesIn(type.getEnclosedElements())) {
                consider(nested, inEntry);
            }
        }

        static boolean isMain(ExecutableElement method) {
            return method.getSimpleName().contentEquals("main")
                    && !method.getModifiers().contains(Modifier.PRIVATE)
                    && method.asType().toString()
                            .matches("\\((java\\.lang\\.String(\\[\\]|\\.\\.\\.))?\\)void");
        }
    }

    static List<JavaFileObject> findSources() throws IOException {
        try (Stream<Path> paths = Files.walk(Path.of(""))) {
            return paths.filter(path -> path.toString().endsWith(".java"))
                    .filter(path -> !path.endsWith("module-info.java") && Files.isRegularFile(path))
                    .sorted()
                    .<JavaFileObject>map(Source::new)
                    .toList();
        }
    }

    static void fail(String message) {
        System.err.println(message);
        System.exit(1);
    }

    static void compile(String entry, List<String> ownOptions) throws IOException {
        Files.createDirectories(Path.of(".build/classes"));
        // Concatenation through invokedynamic would slow the start of every run.
        List<String> options = new ArrayList<>(List.of(
                "-d", ".build/classes", "-proc:none", "-XDstringConcat=inline",
                "-sourcepath", "", "-cp", ".:" + System.getenv().getOrDefault("CLASSPATH", "")));
        options.addAll(ownOptions);

        JavacTask task = (JavacTask) ToolProvider.getSystemJavaCompiler()
                .getTask(null, null, null, options, null, findSources());
        MainFinder finder = new MainFinder(task.getElements(), entry);
        task.addTaskListener(finder);
        if (!task.call()) {
            System.exit(1);
        }
        if (finder.best == null) {
            fail("error: no class has a method public static void main(String[] args)");
        }
        if (entry == null && finder.all.size() > 1) {
            fail("error: several classes have a main method: " + String.join(", ", finder.all)
                    + "; give the path of the main file as entry");
        }
        Files.writeString(Path.of(".build/main-class"), finder.best + "\n");
    }

    public static void main(String[] args) throws IOException {
        boolean hasEntry = args.length > 0 && !args[0].startsWith("-");
        try {
            compile(hasEntry ? Path.of(args[0]).normalize().toString() : null,
                    List.of(args).subList(hasEntry ? 1 : 0, args.length));
        } catch (IllegalArgumentException badOption) {
            fail(badOption.getMessage());
        }
    }
}
