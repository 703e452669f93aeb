// What a compiler that was started before its job compiles meanwhile.
fun main() {
    val numbers = readln().split(" ").map { it.toInt() }
    println("count ${numbers.size * 2}")
}
