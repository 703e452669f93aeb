// Uses much of the language, so that compiling it loads much of the compiler.
import scala.collection.mutable
import scala.io.StdIn

enum Shape:
  case Square(side: Int)
  case Point

extension (shape: Shape)
  def area: Int = shape match
    case Shape.Square(side) => side * side
    case Shape.Point => 0

given Ordering[Shape] = Ordering.by(_.area)

object Total extends App {
  lazy val sums = Array.fill(2)(0L)
  try sums(0) += 1
  catch { case error: ArithmeticException => println(error.getMessage) }
}

@main def train(): Unit =
  val Array(first, last) = StdIn.readLine().split(" ").map(_.toInt)
  val queue = mutable.PriorityQueue.empty[Shape]
  for side <- first to last if side > 0 do queue += Shape.Square(side)
  while queue.nonEmpty do println(s"${queue.dequeue()} " + f"${first / 2.0}%.1f")
