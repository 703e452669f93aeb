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
import java.util.regex.Pattern;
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
 *
 * <p>A program that uses JUnit gets it, and an empty file .build/uses-junit. If its entry is a test,
 * or it has no main method, no main class is written, and its tests are run instead.
 */
public class Compile {
    static final Path JUNIT_JARS = Path.of("/usr/local/lib/junit");
    static final Pattern JUNIT_PACKAGE =
            Pattern.compile("\\b(org\\.(junit|hamcrest|opentest4j)|junit\\.framework)\\.");
    static final Pattern JUNIT_IMPORT =
            Pattern.compile("(?m)^\\s*import\\s+(static\\s+)?" + JUNIT_PACKAGE);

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
        boolean entryHasMain;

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
                entryHasMain |= inEntry;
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

    static boolean anyHas(List<JavaFileObject> sources, Pattern pattern) throws IOException {
        for (JavaFileObject source : sources) {
            if (pattern.matcher(source.getCharContent(true)).find()) {
                return true;
            }
        }
        return false;
    }

    /** Opening JUnit's jars would slow every other program's compilation. */
    static String classPath(boolean usesJunit) throws IOException {
        StringBuilder path = new StringBuilder(".:" + System.getenv().getOrDefault("CLASSPATH", ""));
        if (usesJunit) {
            try (Stream<Path> jars = Files.list(JUNIT_JARS)) {
                jars.sorted().forEach(jar -> path.append(':').append(jar));
            }
        }
        return path.toString();
    }

    static void fail(String message) {
        System.err.println(message);
        System.exit(1);
    }

    static void compile(String entry, List<String> ownOptions) throws IOException {
        Files.createDirectories(Path.of(".build/classes"));
        List<JavaFileObject> sources = findSources();
        boolean usesJunit = anyHas(sources, JUNIT_PACKAGE);
        // Concatenation through invokedynamic would slow the start of every run.
        List<String> options = new ArrayList<>(List.of(
                "-d", ".build/classes", "-proc:none", "-XDstringConcat=inline",
                "-sourcepath", "", "-cp", classPath(usesJunit)));
        options.addAll(ownOptions);

        JavacTask task = (JavacTask) ToolProvider.getSystemJavaCompiler()
                .getTask(null, null, null, options, null, sources);
        MainFinder finder = new MainFinder(task.getElements(), entry);
        task.addTaskListener(finder);
        if (!task.call()) {
            System.exit(1);
        }
        if (usesJunit) {
            Files.writeString(Path.of(".build/uses-junit"), "");
            boolean entryIsTest = entry != null && !finder.entryHasMain
                    && anyHas(List.of(new Source(Path.of(entry))), JUNIT_IMPORT);
            if (entryIsTest || finder.best == null) {
                return;
            }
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
