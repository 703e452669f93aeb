// Uses much of the language, so that compiling it loads much of the compiler.
import java.util.PriorityQueue

sealed interface Shape

data class Square(val side: Int) : Shape

object Point : Shape

enum class Colour { RED, GREEN }

fun Shape.area(): Int = when (this) {
    is Square -> side * side
    Point -> 0
}

fun main() {
    val (first, last) = readln().split(" ").map { it.toInt() }
    val queue = PriorityQueue<Square>(compareBy { it.area() })
    val sums by lazy { LongArray(last + 1) { it.toLong() } }
    for (side in first..last) queue += Square(side)
    try {
        while (queue.isNotEmpty()) sums[0] += queue.poll()?.area() ?: 0
    } catch (error: ArithmeticException) {
        println("${error.message} ${Colour.RED}")
    }
    println(sequence { yield(sums.sum()) }.joinToString())
}
