package example

import java.io.{FileInputStream, FileOutputStream}
import java.nio.file.Files
import java.time.{Instant, ZoneId}
import scala.concurrent.{Await, Future}
import scala.concurrent.ExecutionContext.Implicits.global
import scala.concurrent.duration.*
import scala.io.Source

def depth(n: Int): Int = if n == 0 then 0 else 1 + depth(n - 1)

lazy val root = Await.result(Future(math.sqrt(2)), 1.minute)

def usual(): Unit =
  val file = Files.writeString(Files.createTempFile("note", ""), "scratch")
  val time = Instant.EPOCH.atZone(ZoneId.of("Asia/Kolkata")).toLocalTime
  println(f"$time $root%.3f ${Files.readString(file)}")

@main def run(mode: String, args: String*): Unit = mode match
  case "echo" => Source.stdin.getLines().map(text.label).foreach(println)
  case "devices" => FileInputStream("/dev/stdin").transferTo(FileOutputStream("/dev/stdout"))
  case "args" => args.foreach(println)
  case "exit" =>
    print("0123456789\n" * 20000)
    sys.exit(3)
  case "raise" =>
    println("before")
    sys.error("boom")
  case "hang" =>
    println("before")
    Thread.sleep(60000)
  case "hog" => println(List.fill(1000)(new Array[Byte](8 << 20)).size)
  case "deep" => println(depth(args.head.toInt))
  case "usual" => usual()
