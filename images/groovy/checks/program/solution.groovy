import java.time.Instant
import java.time.ZoneId
import text.Label

@groovy.transform.CompileStatic
int depth(int n) { n == 0 ? 0 : depth(n - 1) + 1 }

void usual() {
    def time = Instant.EPOCH.atZone(ZoneId.of('Asia/Kolkata'))
    def root
    Thread.start { root = Math.sqrt(2) }.join()
    def file = File.createTempFile('word', '.txt') << 'scratch'
    printf '%s %.3f %s%n', time.format('HH:mm'), root, file.text
}

switch (args[0]) {
    case 'echo' -> System.in.eachLine { println Label.of(it) }
    case 'devices' -> new File('/dev/stdout') << new File('/dev/stdin').getText('UTF-8')
    case 'args' -> args.tail().each { println it }
    case 'exit' -> { print '0123456789\n' * 20000; System.exit(3) }
    case 'raise' -> { println 'before'; throw new IllegalStateException('boom') }
    case 'hang' -> { println 'before'; sleep 60000 }
    case 'hog' -> (1..1000).collect { new byte[8 << 20] }
    case 'deep' -> println depth(args[1] as int)
    default -> usual()
}
