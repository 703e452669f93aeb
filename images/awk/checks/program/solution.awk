@include "label.awk"

function depth(n) { return n ? depth(n - 1) + 1 : 0 }

function usual(word) {
    print "scratch" > "/tmp/word"
    close("/tmp/word")
    getline word < "/tmp/word"
    ENVIRON["TZ"] = "Asia/Kolkata"
    printf "%s %.3f %s\n", strftime("%R", 0), sqrt(2), word
}

BEGIN {
    switch (ARGV[1]) {
    case "echo":
        while ((getline line < "-") > 0) print label(line)
        break
    case "devices":
        while ((getline line < "/dev/stdin") > 0) print line > "/dev/stdout"
        break
    case "args":
        for (i = 2; i < ARGC; i++) print ARGV[i]
        break
    case "exit":
        for (i = 0; i < 20000; i++) print "0123456789"
        exit 3
    case "raise":
        print "before"
        missing = "boom"
        @missing()
    case "hang":
        print "before"
        while (1) continue
    case "hog":
        for (text = "x"; 1; text = text text) continue
    case "deep":
        print depth(ARGV[2])
        break
    default:
        usual()
    }
}
